"""Other packages' black-box methods, and chance, to compare with."""

from functools import partial

from rle_cli.methods.registry import METHODS, Lazy, Method, Route


def _routes(module: str, budget: int, couples_targets: bool = False) -> dict[str, Route]:
    return {
        name: Route(Lazy(f"peers.{module}:explain_{name}"), budget, None, couples_targets) for name in ("image", "text")
    }


_peer = partial(Method, whole_input=True, takes_many_words=True)
METHODS.add("lime", _peer(_routes("lime_adapter", 1000), "probability", 2, (), ("lime",), fitted=True))
_SHAP = _routes("shap_adapter", 1000, couples_targets=True)
METHODS.add("shap", _peer(_SHAP, "probability", 2, (), ("shap", "cv2"), map_unit="pixel"))
_BPT = {"image": Route(Lazy("peers.shap_bpt_adapter:explain_image"), 1000, couples_targets=True)}
# Its smallest pieces have values far above the rest, which would leave the map blank.
METHODS.add("shap-bpt", _peer(_BPT, "probability", packages=("shap_bpt",), map_unit="pixel", map_quantile=0.99))
METHODS.add("random", _peer(_routes("random_order", 1), "raw", 2, smallest_budget=1, reads_model=False))
