"""Our own bottles, cans and boxes, for when the pack's distractors cannot be had."""

from manipgym.envs.perturb import stand_ins
from manipgym.envs.scene import mjcf

# The stored start states hold the pack's objects this far up, and let them fall.
_DROP_M = 0.25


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
