"""Draws the pictures that the upscaler learns from, and the sample that it enlarges."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

OVERSAMPLING = 4  # Pillow draws hard edges, so everything is drawn larger and then reduced
LETTERS = list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
Color = tuple[int, int, int]


def halve(picture: Image.Image) -> Image.Image:
    """Returns the small picture from which the network must restore this one."""
    return picture.resize((picture.width // 2, picture.height // 2), Image.Resampling.BICUBIC)


def as_array(picture: Image.Image) -> NDArray[np.float32]:
    """Returns rows of RGB pixels, from 0 to 1."""
    return np.asarray(picture, dtype=np.float32) / np.float32(255)


def random_color(rng: np.random.Generator) -> Color:
    """Returns a color anywhere between gray and vivid."""
    gray = rng.uniform(-20, 275)
    red, green, blue = np.clip(gray + rng.uniform(0, 1) * (rng.uniform(-60, 315, 3) - gray), 0, 255)
    return int(red), int(green), int(blue)


def clouds(rng: np.random.Generator, size: int, finest: int) -> Image.Image:
    """Returns a blend of two colors, with detail at each scale up to `finest` cells a side."""
    field = np.zeros((size, size), np.float32)
    cells, strength = 2, 0.3
    while cells <= finest:
        noise = Image.fromarray(rng.normal(0, strength, (cells, cells)).astype(np.float32))
        field += np.asarray(noise.resize((size, size), Image.Resampling.BICUBIC))
        cells, strength = cells * 2, strength * rng.uniform(0.55, 0.9)
    mask = Image.fromarray(np.clip((field + 0.5) * 255, 0, 255).astype(np.uint8))
    first, second = (Image.new("RGB", (size, size), random_color(rng)) for _ in range(2))
    return Image.composite(first, second, mask)


def random_figure(rng: np.random.Generator, size: int) -> Image.Image:
    """Returns the mask of a polygon, an ellipse, a ring, strokes or a word."""
    mask = Image.new("L", (size, size))
    draw = ImageDraw.Draw(mask)
    center, reach = rng.uniform(0, size, 2), size * rng.uniform(0.05, 0.4)
    points = [(float(x), float(y)) for x, y in center + rng.uniform(-reach, reach, (5, 2))]
    radii = reach * rng.uniform(0.3, 1, 2)
    box = [float(edge) for edge in (*(center - radii), *(center + radii))]
    width = int(rng.integers(OVERSAMPLING, 5 * OVERSAMPLING))
    match int(rng.integers(6)):
        case 0:
            draw.polygon(points, fill=255)
        case 1:
            draw.ellipse(box, fill=255)
        case 2:
            draw.ellipse(box, outline=255, width=width)
        case 3:
            draw.rectangle(box, fill=255)
        case 4:
            draw.line(points, fill=255, width=width, joint="curve")
        case _:
            font = ImageFont.load_default(OVERSAMPLING * rng.uniform(14, 40))
            draw.text(points[0], "".join(rng.choice(LETTERS, 6)), fill=255, font=font, anchor="mm")
    return mask


def random_picture(rng: np.random.Generator, size: int, texture: int) -> Image.Image:
    """Returns overlapping figures, some of them soft or textured, as things in photos are."""
    large = size * OVERSAMPLING
    picture = clouds(rng, large, texture)
    for _ in range(12):
        mask = random_figure(rng, large)
        if rng.random() < 0.25:
            mask = mask.filter(ImageFilter.GaussianBlur(OVERSAMPLING * rng.uniform(0.3, 1.5)))
        picture.paste(clouds(rng, large, texture) if rng.random() < 0.3 else random_color(rng), mask=mask)
    return picture.resize((size, size), Image.Resampling.LANCZOS)


def sample(width: int, height: int) -> Image.Image:
    """Returns a seascape with lettering, whose edges show what an upscaler does."""
    w, h = width * OVERSAMPLING, height * OVERSAMPLING

    def at(*fractions: float) -> list[float]:
        return [f * (h if i % 2 else w) for i, f in enumerate(fractions)]

    dusk = Image.linear_gradient("L").resize((w, h))
    picture = Image.composite(Image.new("RGB", (w, h), (255, 190, 120)), Image.new("RGB", (w, h), (30, 70, 150)), dusk)
    draw = ImageDraw.Draw(picture)
    draw.ellipse(at(0.70, 0.30, 0.88, 0.54), fill=(255, 236, 170))
    draw.polygon(at(0, 0.7, 0.14, 0.48, 0.24, 0.6, 0.36, 0.44, 0.56, 0.7), fill=(70, 62, 110))
    draw.polygon(at(0.36, 0.44, 0.32, 0.495, 0.355, 0.485, 0.375, 0.52, 0.405, 0.5), fill=(240, 240, 255))
    draw.rectangle(at(0, 0.7, 1, 1), fill=(16, 72, 112))
    for row in range(4):
        wave = [f for x in range(101) for f in (x / 100, 0.76 + row / 15 + math.sin(x / 3 + 2 * row) / 90)]
        draw.line(at(*wave), fill=(120, 190, 220), width=2 * OVERSAMPLING, joint="curve")
    draw.polygon(at(0.52, 0.77, 0.78, 0.77, 0.73, 0.85, 0.56, 0.85), fill=(200, 50, 50))
    draw.polygon(at(0.645, 0.36, 0.645, 0.75, 0.53, 0.75), fill=(255, 255, 255))
    draw.polygon(at(0.66, 0.43, 0.66, 0.75, 0.77, 0.75), fill=(225, 230, 240))
    draw.text((0.05 * w, 0.03 * h), "tfl", fill=(255, 255, 255), font=ImageFont.load_default(0.24 * h))
    draw.text(
        (0.26 * w, 0.13 * h), "twice the size, in pure Go", fill=(255, 240, 200), font=ImageFont.load_default(0.08 * h)
    )
    return picture.resize((width, height), Image.Resampling.LANCZOS)
