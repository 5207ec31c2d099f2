"""Shows a net each clip's log-mel map shifted, stretched and with bands and moments hidden in a new way every time."""

from functools import partial

import torch

from .audio_maps import read_clips
from .media_columns import media_columns
from .model import Model
from .neural_encoder import ENCODERS, Encoder, uniform
from .neural_pictures import picture_encoder, stripes, warped


def augment_clips(maps: torch.Tensor, strength: float) -> torch.Tensor:
    count, _, bands, frames = maps.shape
    # Time may move far, but pitch hardly.
    reach = strength * torch.tensor([0.15, 0.03], device=maps.device)
    maps = warped(maps, 1 + reach * uniform(count, 2), reach * uniform(count, 2))
    hidden = stripes(count, bands, 0.2 * strength)[:, :, None] | stripes(count, frames, 0.2 * strength)[:, None]
    return (maps + 0.2 * strength * uniform(count, 1, 1, 1)).masked_fill(hidden[:, None], 0)


def audio_encoders(model: Model) -> list[Encoder]:
    settings = model.settings
    columns = [
        read_clips(paths, settings["frames"], settings["trim"])[0] for paths in media_columns(model.data, "audio")
    ]
    return [picture_encoder(maps, model, partial(augment_clips, strength=settings["augment"])) for maps in columns]


ENCODERS.append(audio_encoders)
