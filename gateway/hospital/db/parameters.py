"""Parameters for the statements that are built once, as building one costs several times running it."""

from sqlalchemy import BindParameter, Double, Integer, Text, bindparam

PATIENT = bindparam("patient", type_=Text)
# A list, of patients unless the statement says otherwise.
IDS: BindParameter[list[str]] = bindparam("ids", expanding=True)
NOW = bindparam("now", type_=Double)
FIRST, LIMIT = bindparam("first", type_=Integer), bindparam("limit", type_=Integer)
