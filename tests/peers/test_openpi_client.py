"""Our requests beside those of openpi's own client, as a server with its packer sees them."""

import numpy as np
import pytest

import manipgym
from support.envs import make
from support.openpi_server import openpi_server
from support.policies import records_in

pytestmark = pytest.mark.peers


def test_a_server_cannot_tell_us_from_openpis_client(tmp_path):
    from openpi_client import image_tools, msgpack_numpy
    from openpi_client.websocket_client_policy import WebsocketClientPolicy

    seen = []

    def infer(request, _):
        seen.append(request)
        chunk = np.sin(request["observation/image"].sum() + np.arange(70.0)).reshape(10, 7)
        return {"actions": chunk, "server_timing": {"infer_ms": np.float32(1)}}

    with openpi_server(infer, msgpack_numpy.packb, msgpack_numpy.unpackb) as address:
        keywords = {"task_ids": 700, "protocol": "openpi", "max_steps": 12, "renderer": "cpu"}
        manipgym.evaluate("libero_spatial", address, tmp_path, videos=0, **keywords)
        client = WebsocketClientPolicy("127.0.0.1", int(address.rpartition(":")[2]))
        env = make("LiberoPlus-Spatial-v0", instruction="upstream")
        observation, info = env.reset(seed=7, options={"task_id": 700, "init_state": 0})
        for _ in range(3):
            main, wrist = (
                image_tools.resize_with_pad(observation[f"image_{camera}"], 224, 224)
                for camera in ("agentview", "wrist")
            )
            request = {"observation/image": main, "observation/wrist_image": wrist}
            request |= {
                "observation/state": observation["agent_pos"],
                "prompt": info["instruction"],
            }
            *_, observation = [env.step(a)[0] for a in client.infer(request)["actions"][:5]]
        client._ws.close()
    assert (len(seen), records_in(tmp_path)[0]["steps"]) == (6, 12)
    np.testing.assert_equal(seen[:3], seen[3:])


@pytest.mark.parametrize("shape", [(480, 640), (720, 1280), (100, 37)])
def test_padding_is_openpis(shape):
    from openpi_client import image_tools

    from manipgym.policies.openpi import resized_with_padding

    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    np.testing.assert_equal(
        resized_with_padding(image, 224), image_tools.resize_with_pad(image, 224, 224)
    )
