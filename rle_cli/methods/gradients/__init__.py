"""Methods that integrate a model's derivatives from a reference to the input."""

from functools import partial

from rle_cli.methods.registry import METHODS, Lazy, Method, Route

_method = partial(Method, scale="log-odds", revision=2, options=("steps",), whole_input=True)
_IG = {
    name: Route(Lazy(f"gradients.integrated_gradients:explain_{name}"), 1000, None, True) for name in ("image", "text")
}
# A gradient map has a few extreme pixels that would leave all others pale.
METHODS.add(
    "ig", _method(_IG, gradients=1, packages=("captum",), takes_many_words=True, map_unit="pixel", map_quantile=0.995)
)
METHODS.add(
    "ih", _method({"text": Route(Lazy("gradients.integrated_hessians:explain"), 1000, None, True)}, gradients=2)
)
