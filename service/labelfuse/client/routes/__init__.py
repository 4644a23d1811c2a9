"""Every route, as steps."""

from labelfuse.client.routes.admin import AdminRoutes
from labelfuse.client.routes.connections import ConnectionRoutes
from labelfuse.client.routes.labelling import LabellingRoutes
from labelfuse.client.routes.pools import PoolRoutes
from labelfuse.client.routes.releases import ReleaseRoutes
from labelfuse.client.routes.spot_checks import SpotCheckRoutes
from labelfuse.client.routes.steering import SteeringRoutes
from labelfuse.client.routes.training import TrainingRoutes
from labelfuse.client.routes.upkeep import UpkeepRoutes
from labelfuse.client.routes.uploads import UploadRoutes
from labelfuse.client.routes.webhooks import WebhookRoutes


class Routes(
    AdminRoutes,
    ConnectionRoutes,
    LabellingRoutes,
    PoolRoutes,
    ReleaseRoutes,
    SpotCheckRoutes,
    SteeringRoutes,
    TrainingRoutes,
    UpkeepRoutes,
    UploadRoutes,
    WebhookRoutes,
):
    pass
