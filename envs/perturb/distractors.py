"""Our own bottles, cans and boxes: those of `perturb`, and stand-ins for the pack's."""

from xml.etree.ElementTree import SubElement

from manipgym.envs.perturb import stand_ins
from manipgym.envs.scene import mjcf

# The stored start states hold the pack's objects this far up, and let them fall.
_DROP_M = 0.25
_KINDS = ("box", "bottle", "can")


def names(count: int) -> list[str]:
    """Of their segmentation labels, bodies and joints."""
    return [f"distractor/{number}" for number in range(1, count + 1)]


def add_distractors(world: mjcf.Document, count: int) -> dict[str, str]:
    """Call this last, so that the other joints keep their places. Returns the bodies by label."""
    for index, name in enumerate(names(count)):
        model = stand_in(_KINDS[index % len(_KINDS)], "perturb", name)
        body = model.find("body", "object")
        body[:] = body.findall("geom")
        model.prefix_names(f"{name}/")
        body.set("name", name)
        SubElement(body, "joint", name=name, type="free", armature="2e-5")
        world.merge(model)
    return {name: name for name in names(count)}


def stand_in(kind: str, variant_name: str, object_name: str) -> mjcf.Document:
    """A model in the form of the pack's, roughly shaped as its kind's name suggests."""
    generator = stand_ins.generator_for(variant_name, object_name)
    radius, half_height = generator.uniform(0.018, 0.028), generator.uniform(0.025, 0.045)
    if kind.startswith(("box", "bag")):
        body = f'type="box" size="{radius} {0.7 * radius} {half_height}"'
    else:
        body = f'type="cylinder" size="{radius} {half_height}"'
    visual = 'group="1" contype="0" conaffinity="0"'
    contact = 'group="0" density="300" solref="0.005 1" friction="0.95 0.3 0.1"'
    geoms = f'<geom {body} {visual} material="label"/><geom {body} {contact}/>'
    if kind.startswith("bottle"):
        cap = f'type="cylinder" size="{radius / 2} 0.012" pos="0 0 {half_height + 0.012}"'
        colour = mjcf.numbers(stand_ins.random_colour(generator))
        geoms += f'<geom {cap} {visual} rgba="{colour} 1"/><geom {cap} {contact}/>'
    document = mjcf.Document.parse(
        f"""<mujoco>
          <asset><texture name="label" type="cube"/><material name="label" texture="label"/></asset>
          <worldbody><body name="object">
            {geoms}
            <site name="bottom_site" pos="0 0 {-_DROP_M}"/>
            <site name="top_site" pos="0 0 {half_height}"/>
            <site name="horizontal_radius_site" pos="{radius} {radius} 0"/>
          </body></worldbody>
        </mujoco>""",
        f"the stand-in for {kind}",
    )
    document.set_file(document.find("texture", "label"), stand_ins.texture(generator))
    return document
