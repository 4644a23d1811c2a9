"""Every route, as steps."""

from labelfuse.client.routes.admin import AdminRoutes
from labelfuse.client.routes.labelling import LabellingRoutes
from labelfuse.client.routes.steering import SteeringRoutes
from labelfuse.client.routes.training import TrainingRoutes


class Routes(AdminRoutes, LabellingRoutes, SteeringRoutes, TrainingRoutes):
    pass
