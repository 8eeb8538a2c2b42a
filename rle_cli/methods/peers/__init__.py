"""Other packages' black-box methods, and chance, to compare with."""

from rle_cli.methods.registry import METHODS, Method, Route, lazy


def _routes(module: str, budget: int, couples_targets: bool = False) -> dict[str, Route]:
    return {
        name: Route(lazy(f"peers.{module}:explain_{name}"), budget, None, couples_targets) for name in ("image", "text")
    }


METHODS.add(
    "lime", Method(_routes("lime_adapter", 1000), "probability", 2, (), ("lime",), whole_input=True, fitted=True)
)
_SHAP = _routes("shap_adapter", 1000, couples_targets=True)
METHODS.add("shap", Method(_SHAP, "probability", 2, (), ("shap", "cv2"), whole_input=True, map_unit="pixel"))
_BPT = {"image": Route(lazy("peers.shap_bpt_adapter:explain_image"), 1000, couples_targets=True)}
# Its smallest pieces have values far above the rest, which would leave the map blank.
METHODS.add(
    "shap-bpt",
    Method(_BPT, "probability", packages=("shap_bpt",), whole_input=True, map_unit="pixel", map_quantile=0.99),
)
METHODS.add(
    "random", Method(_routes("random_order", 1), "raw", 2, smallest_budget=1, whole_input=True, reads_model=False)
)
