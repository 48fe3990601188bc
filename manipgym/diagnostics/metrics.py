"""The metrics' names, in the order of the report."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    higher_is_better: bool


_REGIONS = {"_moving": "moving pixels", "": "whole frame", "_robot": "robot", "_objects": "objects"}
METRICS = {
    **{f"ssim{key}": Metric(f"SSIM, {region}", True) for key, region in _REGIONS.items()},
    **{f"psnr{key}": Metric(f"PSNR in dB, {region}", True) for key, region in _REGIONS.items()},
    **{f"dino{key}": Metric(f"DINO distance, {region}", False) for key, region in _REGIONS.items()},
    "state_error": Metric("Error of the robot's state", False),
    "latent_error": Metric("Latent error", False),
    "action_recoverability": Metric("Action recoverability, R\N{SUPERSCRIPT TWO}", True),
    "counterfactual_divergence": Metric("Counterfactual divergence", False),
    "failure_faithfulness": Metric("Failure faithfulness", True),
    "object_permanence": Metric("Object permanence", True),
    "object_count_error": Metric("Object count error", False),
    "calibration_ece": Metric("Calibration, ECE", False),
    "calibration_mce": Metric("Calibration, MCE", False),
    "lpips": Metric("LPIPS", False),
    "fvd": Metric("FVD (a weak reference)", False),
}
