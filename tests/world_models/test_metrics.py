"""Each metric notices its corruption, and ranks good, naive and broken, on real rollouts."""

import functools

import numpy as np
import pytest
from scipy import linalg, ndimage
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from manipgym.diagnostics import Broken, CopyLastFrame, Fvd, Simulator
from manipgym.diagnostics.metrics import METRICS
from manipgym.diagnostics.perceptual import frechet_distance
from manipgym.diagnostics.recoverability import recoverability, transitions
from manipgym.world_models.calibration import calibration_errors, rank_shares
from manipgym.world_models.scoring import score_frames
from support.world_models import InLatents, from_truth, noisy, rollouts, summaries

PIXELS = [name for name in METRICS if name.startswith(("psnr", "ssim"))]


def spoilt(family, spoil):
    return summaries(family, from_truth(family, spoil))


@functools.cache
def ranked(family):
    good = from_truth(family, lambda window: noisy(window.frames, 2))
    return [summaries(family, model) for model in (good, "copy-last-frame", Broken(samples=1))]


def assert_ranks(name, results):
    values = [result[name] * (1 if METRICS[name].higher_is_better else -1) for result in results]
    assert (np.diff(values) < 0).all(), (name, values)


def seen_state(episode):
    episode.sim.update_observed()
    return episode.agent_pos()


def painted_out(window, is_gone):
    """The true frames, with the pixels under a mask filled from their surroundings."""
    frames = []
    for frame, labels in zip(window.frames, window.segmentation, strict=True):
        hole = ndimage.binary_dilation(is_gone(labels), iterations=2)
        rows, columns = ndimage.distance_transform_edt(
            hole, return_distances=False, return_indices=True
        )
        frames.append(frame[rows, columns])
    return np.array(frames)


def test_psnr_and_ssim_agree_with_scikit_image(family):
    window = rollouts(family)[0].window
    for future in (noisy(window.frames, 20), window.frames[::-1], window.frames // 2):
        curves = score_frames(window, future[None]).curves
        for step, (frame, true) in enumerate(zip(future, window.frames, strict=True)):
            ssim, ssim_map = structural_similarity(
                true,
                frame,
                channel_axis=-1,
                gaussian_weights=True,
                use_sample_covariance=False,
                full=True,
            )
            robot = window.segmentation[step] == 1
            expected = {
                "psnr": peak_signal_noise_ratio(true, frame),
                "psnr_robot": peak_signal_noise_ratio(true[robot], frame[robot]),
                "ssim": ssim,
                "ssim_robot": ssim_map[5:-5, 5:-5][robot[5:-5, 5:-5]].mean(),
            }
            assert {k: curves[k][step] for k in expected} == pytest.approx(expected, abs=1e-6)


def test_good_beats_naive_beats_broken(family):
    good, naive, broken = ranked(family)
    for name in [*PIXELS, "object_permanence", "object_count_error"]:
        assert_ranks(name, [good, naive, broken])
    # Copying and noise both ignore the actions, so these two cannot tell them apart.
    for name in ("counterfactual_divergence", "failure_faithfulness"):
        assert_ranks(name, [good, naive]), assert_ranks(name, [good, broken])


@pytest.mark.slow
def test_the_simulator_is_perfect_and_its_wrong_forms_are_graded(family):
    perfect, slightly, badly, blind = (
        summaries(family, model)
        for model in (Simulator(), Simulator(damping=1.3), "altered-physics", "ignore-actions")
    )
    assert (perfect["ssim"], perfect["counterfactual_divergence"]) == (1, 0)
    assert (perfect["object_permanence"], perfect["object_count_error"]) == (1, 0)
    for name in ("ssim_moving", "psnr_robot", "counterfactual_divergence", "failure_faithfulness"):
        assert_ranks(name, [perfect, slightly, blind])
    assert_ranks("ssim_moving", [slightly, badly, blind])


def test_noise_and_swapped_frames_are_noticed(family):
    good = ranked(family)[0]
    for spoil in (
        lambda w: noisy(w.frames, 30),
        lambda w: noisy(w.frames[[0, 1, 2, 4, 3, 5, 6, 7]], 2),
    ):
        result = spoilt(family, spoil)
        for name in PIXELS:
            assert_ranks(name, [good, result])


@pytest.mark.parametrize(("region", "other"), [("robot", "objects"), ("objects", "robot")])
def test_robot_and_objects_are_scored_apart(family, region, other):
    def spoil(window):
        mask = window.segmentation == 1 if region == "robot" else window.segmentation > 1
        return np.where(mask[..., None], noisy(window.frames, 40), window.frames)

    result = spoilt(family, spoil)
    assert result[f"psnr_{region}"] < 25 < 148 < result[f"psnr_{other}"]
    assert result[f"ssim_{region}"] < result[f"ssim_{other}"]


def test_an_empty_mask_is_missing_not_perfect():
    window = rollouts("libero")[0].window
    hidden = vars(window) | {
        "moving": window.moving & False,
        "segmentation": window.segmentation * 0,
    }
    curves = score_frames(type(window)(**hidden), window.frames[None]).curves
    assert [name for name, curve in curves.items() if not np.isnan(curve).all()] == ["psnr", "ssim"]


def test_a_dropped_or_doubled_object_is_noticed_and_named(family):
    window = rollouts(family)[0].window
    areas = np.bincount(window.segmentation[-1].ravel())
    label = {"libero": "basket_1", "ebench": "apple"}[family]
    number = window.labels.index(label)
    assert areas[number] > 8
    dropped = window.frames.copy()
    dropped[4:] = painted_out(window, lambda labels: labels == number)[4:]
    score = score_frames(window, dropped[None])
    assert score.breaks[label] == 5
    permanence = score.curves["object_permanence"]
    assert permanence[:4].min() == 1 > permanence[5:].max()
    assert not score.curves["object_count_error"][:4].any()
    assert score.curves["object_count_error"][4:].any()

    mask = ndimage.binary_dilation(window.segmentation == number, np.ones((1, 3, 3)))
    moved, where = (np.roll(array, 30, axis=1) for array in (window.frames, mask))
    curves = score_frames(window, np.where(where[..., None], moved, window.frames)[None]).curves
    assert curves["object_count_error"].mean() > 0.5


def test_imagining_success_is_unfaithful(family):
    successes = {r.window.context.seed: r.window.frames for r in rollouts(family)}
    assert sum(rollout.branch_fails for rollout in rollouts(family)) >= 3

    def towards_success(share):
        return lambda w: noisy((1 - share) * w.frames + share * successes[w.context.seed], 0)

    results = [spoilt(family, towards_success(share)) for share in (0, 0.5, 1)]
    assert_ranks("failure_faithfulness", results)
    assert_ranks("counterfactual_divergence", results)
    assert results[-1]["failure_faithfulness"] < 0


@pytest.mark.parametrize("samples", [2, 8])
def test_calibration_is_near_zero_only_for_a_calibrated_ensemble(family, samples):
    """The truth is one more draw around a real future."""
    centre, errors = rollouts(family)[0].window.frames.astype(float), []
    truth = noisy(centre, 6, seed=1)
    for bias, spread in ((0, 6), (0, 3), (6, 2), (20, 1)):
        futures = noisy(np.array([centre + bias] * samples), spread)
        errors.append(np.mean(calibration_errors(rank_shares(futures, truth)), axis=1))
    assert errors[0].max() < 0.01 < 0.05 < errors[1].min()
    assert (np.diff(errors, axis=0) > 0).all()


@pytest.mark.slow
def test_calibration_through_a_tally(family):
    def ensemble(bias):
        return lambda w: noisy(np.array([w.frames + float(bias)] * 4), 4)

    results = [spoilt(family, ensemble(bias)) for bias in (0, 4, 20)]
    assert_ranks("calibration_ece", results), assert_ranks("calibration_mce", results)
    assert "calibration_ece" not in ranked(family)[0]


def test_latent_error(family):
    good = InLatents(from_truth(family, lambda window: noisy(window.frames, 2)))
    spoilt_latents = InLatents(from_truth(family, lambda window: noisy(window.frames, 15)))
    broken = from_truth(family, lambda window: noisy(window.frames * 0 + 128, 70))
    results = [summaries(family, model, encoder=good) for model in (good, CopyLastFrame(), broken)]
    assert_ranks("latent_error", results)
    assert_ranks("latent_error", [results[0], summaries(family, spoilt_latents)])
    assert "psnr" not in results[0]
    assert results[0]["action_recoverability"] is not None


def test_actions_are_recoverable_only_from_latents_that_follow_them(family):
    """The latent is the robot's true state, along real windows and their branches."""
    paths, actions = [], []
    for window in (w for rollout in rollouts(family) for w in (rollout.window, rollout.branch)):
        moment = window.context.moment
        run = moment.frames_along(moment.fork(), window.actions)
        paths.append([window.context.agent_pos, *map(seen_state, run)])
        actions.append(window.actions.mean(axis=1)[:, ~moment.env.action_spec.is_grip])
    paths, actions, generator = np.array(paths), np.array(actions), np.random.default_rng(0)

    def r_squared(paths, actions):
        features = np.array([transitions(path[0], path[1:]) for path in paths])
        return np.nanmean(recoverability(features, actions)(np.arange(len(paths))[None]))

    good, naive = r_squared(paths, actions), r_squared(paths[:, [0] * 9], actions)
    assert good > naive + 0.4
    assert naive < 0.1
    assert r_squared(generator.normal(size=(*paths.shape[:2], 200)), actions) < naive
    assert r_squared(paths, generator.permutation(actions)) < good - 0.4


def test_fvd_ranks_with_any_features(family):
    def features(clip):
        return np.abs(np.diff(clip.astype(float), axis=0)).mean(axis=(1, 2, 3))

    models = (
        from_truth(family, lambda w: noisy(w.frames, 0.5)),
        CopyLastFrame(),
        Broken(samples=1),
    )
    assert_ranks("fvd", [summaries(family, model, (None, Fvd(features))) for model in models])


def test_the_frechet_distance_agrees_with_its_textbook_form():
    generator = np.random.default_rng(0)
    first, second = generator.normal(size=(40, 5)), generator.normal(1, 2, (60, 5))
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.sum((first.mean(0) - second.mean(0)) ** 2) + np.trace(
        a + b - 2 * linalg.sqrtm(a @ b)
    )
    assert frechet_distance(first, second) == pytest.approx(expected.real)
