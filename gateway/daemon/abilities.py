"""What this gateway tells the hospital that it understands."""

from typing import get_args

from gateway.daemon.updates import FORMATS
from gateway.domain.careplan import CarePlan
from gateway.domain.limits import GRADES, Kind
from gateway.wire.abilities import RULE_FORMS, GatewayAbilities
from gateway.wire.messages import Answer
from gateway.wire.orders import ORDERS
from gateway.wire.support import JOBS

THIS_GATEWAY = GatewayAbilities(
    plan_keys=tuple(CarePlan.model_fields),
    grades=tuple(f"{kind}.{grade}" for kind in get_args(Kind) for grade in GRADES),
    rule_forms=RULE_FORMS,
    orders=tuple(ORDERS),
    answers=get_args(Answer.model_fields["answer"].annotation),
    jobs=JOBS,
    policy_formats=FORMATS,
)
