"""Operators for sound and for detected boxes."""

import numpy as np

from suite.draw import Draw, recipe
from suite.graph import FLOAT, INT, Kind


@recipe("RFFT2D", "float32")
def fourier(d: Draw) -> None:
    lengths = d.given([2 ** d.between(0, 3), 2 ** d.between(1, 5)])
    d.finish([d.input(FLOAT, d.shape(2)), lengths], Kind("complex64"))


@recipe("AudioSpectrogram", "float32")
def spectrogram(d: Draw) -> None:
    window = d.between(4, 70)
    sound = d.input(FLOAT, [window + d.between(0, 90), d.between(1, 2)], (-1, 1))
    d.finish([sound], FLOAT, window_size=window, stride=d.between(5, 40), magnitude_squared=d.chance())


@recipe("Mfcc", "float32")
def cepstrum(d: Draw) -> None:
    inputs = [d.input(FLOAT, [d.between(1, 2), d.between(1, 3), d.pick(129, 257)], (0, 9)), d.given([16000])]
    limits = {"lower_frequency_limit": d.between(20, 200), "upper_frequency_limit": d.between(3000, 7000)}
    counts = {"filterbank_channel_count": d.between(13, 40), "dct_coefficient_count": d.between(1, 13)}
    d.finish(inputs, FLOAT, "", **limits, **counts)


@recipe("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "float32")
def suppression(d: Draw) -> None:
    count, soft = d.width(), d.operator.endswith("5")
    corners = d.numpy.random((count, 2))
    boxes = np.hstack([corners, corners + d.numpy.uniform(0.1, 0.8, (count, 2))])
    inputs = [d.feed(FLOAT, boxes), d.input(FLOAT, [count], (0, 1)), d.given(d.between(1, 12))]
    inputs += [d.operand(FLOAT, [], (0.1, 0.7)), d.operand(FLOAT, [], (0, 0.6))]
    inputs += [d.given(d.pick(0, 0.5), FLOAT)] if soft else []
    d.finish(inputs, [INT, FLOAT, INT] if soft else [INT, INT])


@recipe("TFLite_Detection_PostProcess", "float32")
def detections(d: Draw) -> None:
    """Boxes are small and plenty, so that they fill the outputs, whose unused slots are undefined."""
    count, classes = d.between(30, 60), d.between(1, 4)
    anchors = np.hstack([d.numpy.random((count, 2)), d.numpy.uniform(0.1, 0.3, (count, 2))])
    scores = d.input(FLOAT, [1, count, classes + d.between(0, 1)], (0, 1))
    inputs = [d.input(FLOAT, [1, count, 4], (-1, 1)), scores, d.constant(anchors, FLOAT)]
    scales = {f"{name}_scale": d.spread(4, 10) for name in "xyhw"}
    limits = {"max_detections": d.between(1, 8), "max_classes_per_detection": 1, "detections_per_class": 10}
    thresholds = {"nms_score_threshold": d.spread(0.01, 0.2), "nms_iou_threshold": d.spread(0.2, 0.7)}
    d.finish(inputs, [FLOAT] * 4, "", num_classes=classes, use_regular_nms=d.chance(), **scales, **limits, **thresholds)
