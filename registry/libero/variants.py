"""One record for each way in which a variant can differ from its base task."""

from dataclasses import dataclass
from typing import Literal

from manipgym.registry.libero.arenas import FLOOR_TEXTURES, WALL_TEXTURES

NoiseFamily = Literal["motion_blur", "gaussian_blur", "zoom_blur", "fog", "glass_blur"]
NOISE_FAMILIES: tuple[NoiseFamily, ...] = (
    "motion_blur",
    "gaussian_blur",
    "zoom_blur",
    "fog",
    "glass_blur",
)


@dataclass(frozen=True)
class CameraShift:
    """The main camera orbits and backs away from a pivot, then turns where it stands."""

    azimuth_deg: int = 0
    elevation_deg: int = 0
    distance_percent: int = 100
    yaw_deg: int = 0
    pitch_deg: int = 0


@dataclass(frozen=True)
class RobotStart:
    """One of 500 home poses that the arm's controller pulls towards."""

    pose: int

    @property
    def joint_distance_rad(self) -> float:
        return 0.1 * -(-self.pose // 100)


@dataclass(frozen=True)
class Rewording:
    text: str


@dataclass(frozen=True)
class Lighting:
    """One of the pack's 1,024 lighting scenes for the task's arena."""

    scene: int


@dataclass(frozen=True)
class Background:
    """Names of the textures and styles that replace the arena's."""

    table: str | None = None
    backdrop: str | None = None
    floor: str | None = None
    wall: str | None = None

    @property
    def needs_pack(self) -> bool:
        return (
            self.table is not None
            or self.floor not in (None, *FLOOR_TEXTURES)
            or self.wall not in (None, *WALL_TEXTURES)
        )


@dataclass(frozen=True)
class SensorNoise:
    family: NoiseFamily
    severity: int

    @classmethod
    def from_level(cls, level: int) -> "SensorNoise":
        """From upstream's numbering, 1 to 50."""
        family, severity = divmod(level - 1, 10)
        return cls(NOISE_FAMILIES[family], severity + 1)


@dataclass(frozen=True)
class Layout:
    """Kinds of added objects, or how far (level 1 to 5) the start regions are shifted."""

    distractors: tuple[str, ...] = ()
    level: int | None = None
    sample: int | None = None
