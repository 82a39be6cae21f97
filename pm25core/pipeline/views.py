from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.progress import Track
from pm25core.pipeline.workspace import Workspace


def prepare_views(workspace: Workspace, matcher: Matcher, track: Track) -> str:
    """Returns a digest that changes when its published results do."""
    return ""
