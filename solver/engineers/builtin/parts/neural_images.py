"""Shows a net each image moved, scaled, relit and partly hidden in a new way every time."""

from functools import partial
from typing import Any

import torch

from .image_pixels import read_images
from .media_columns import media_columns
from .model import Model
from .neural_encoder import ENCODERS, Encoder, uniform
from .neural_pictures import picture_encoder, stripes, warped


def augment_images(images: torch.Tensor, settings: dict[str, Any]) -> torch.Tensor:
    (count, _, height, width), strength = images.shape, settings["augment"]
    scales = (1 + 0.1 * strength * uniform(count, 1)).repeat(1, 2)
    if settings["mirror"]:
        scales[:, 0] *= uniform(count).sign()
    images = warped(images, scales, 0.12 * strength * uniform(count, 2))
    images = images * (1 + 0.15 * strength * uniform(count, 1, 1, 1)) + 0.15 * strength * uniform(count, 1, 1, 1)
    hidden = stripes(count, height, 0.5 * strength)[:, :, None] & stripes(count, width, 0.5 * strength)[:, None]
    return images.masked_fill(hidden[:, None], 0)


def image_encoders(model: Model) -> list[Encoder]:
    columns = [read_images(paths, model.settings["side"])[0] for paths in media_columns(model.data, "image")]
    return [picture_encoder(pixels, model, partial(augment_images, settings=model.settings)) for pixels in columns]


ENCODERS.append(image_encoders)
