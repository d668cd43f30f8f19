"""The functions of the built-in skills: `from localcode_jupyter.kit import draw_chart`.

One short import suits a small model better than a path, and the code works on any machine.
"""

from typing import Any

from localcode_jupyter.kit.installing import load
from localcode_jupyter.project.skills import built_in_folder

SCRIPTS = {
    "browser.scripts.browse": ["browse"],
    "charts.scripts.chart": ["draw_chart"],
    "documents.scripts.document": ["read_document", "write_document"],
    "explore-data.scripts.profile": ["profile_table"],
    "images.scripts.edit": ["describe_image", "edit_image"],
    "images.scripts.generate": ["generate_image"],
    "mcp.scripts.servers": ["add_mcp_server", "check_mcp_servers", "remove_mcp_server"],
    "skill-creator.scripts.create": ["check_skill", "create_skill"],
    "tidy-notebook.scripts.tidy": ["tidy_notebook"],
    "videos.scripts.animate": ["animate_chart"],
    "videos.scripts.video": ["convert_video", "frames_to_video"],
}

__path__.append(str(built_in_folder()))


def __getattr__(name: str) -> Any:
    for script, functions in SCRIPTS.items():
        if name in functions:
            return getattr(load(f"{__name__}.{script}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
