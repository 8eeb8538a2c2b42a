"""Methods that read a network's derivatives.

Two integrate them along the straight path from a reference x′ to the input x.
A picture's path starts at the model's mean colour. A text has one *gate* for each word, which runs from 0 to 1.

- `integrated_gradients.py` is `ig`: attributionᵢ = (xᵢ − x′ᵢ) ∫ ∂f/∂xᵢ (x′ + t (x − x′)) dt over t from 0 to 1.
- `integrated_hessians.py` is `ih`, which applies that to itself and so shares each attribution among pairs.

Both add up to f(x) − f(x′), but for the error of the integration.

`grad_cam.py` is `gradcam`, which takes one derivative, at the layer that `feature_maps.py` finds.
"""

from rle_cli.methods.registry import METHODS, Lazy, Method, Route


def _route(function: str) -> Route:
    return Route(Lazy(f"gradients.{function}"), budget=1000, couples_targets=True)


METHODS.add(
    "ig",
    Method(
        routes={
            "image": _route("integrated_gradients:explain_image"),
            "text": _route("integrated_gradients:explain_text"),
        },
        scale="log-odds",
        revision=2,
        options=("steps",),
        packages=("captum",),
        whole_input=True,
        gradients=1,
        takes_many_words=True,
        map_unit="pixel",
        map_quantile=0.995,  # a gradient map has a few extreme pixels that would leave all others pale
    ),
)
METHODS.add(
    "ih",
    Method(
        routes={"text": _route("integrated_hessians:explain")},
        scale="log-odds",
        revision=2,
        options=("steps",),
        whole_input=True,
        gradients=2,
    ),
)
METHODS.add(
    "gradcam",
    Method(
        routes={"image": Route(Lazy("gradients.grad_cam:explain_image"), budget=1000)},
        scale="raw",
        packages=("captum",),
        whole_input=True,
        gradients=1,
        map_unit="cell of the feature map",
    ),
)
