"""One record that cannot be stored must not hold back those that came with it, for ever."""

from collections.abc import Sequence

from pydantic_core import to_json
from sqlalchemy import exc

from gateway.hospital.db.database import Database
from gateway.hospital.ingest.filing import Filed, file_messages
from gateway.hospital.ingest.parse import Message, Record, records_of
from gateway.wire.records import batch

# What a record can cause. A database that is down or full raises none of these.
_ITS_OWN_FAULT = (exc.DataError, exc.IntegrityError, ArithmeticError, ValueError, LookupError, TypeError)


async def file_despite_faults(
    database: Database, messages: Sequence[Message], *, skip_busy: bool = False
) -> Filed:
    """Halves a batch that fails, until the record at fault stands alone and is set aside."""
    try:
        return await database.write(file_messages, messages, skip_busy=skip_busy)
    except _ITS_OWN_FAULT as error:
        fault = f"storing it failed with {type(error).__name__}"
    parts = messages if len(messages) > 1 else _one_by_one(messages[0])
    if len(parts) < 2:
        return await database.write(file_messages, messages, fault)
    half = len(parts) // 2
    first, second = [await file_despite_faults(database, each) for each in (parts[:half], parts[half:])]
    return Filed(first.receipts + second.receipts, first.strangers | second.strangers, [])


def _one_by_one(message: Message) -> list[Message]:
    records = (found for found in records_of(message) if isinstance(found, Record))
    return [message._replace(payload=batch([to_json(record.fields)])) for record in records]
