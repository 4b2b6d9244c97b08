"""Messages that cannot be processed wait, with their cause, until someone replays them."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from kafka import OffsetAndMetadata, errors

from radsift.search.cluster.broker import Broker, Outgoing
from radsift.search.failures import Failure, forget_failures, list_failures, record_failures
from radsift.search.store import Store

_MOST_CAUSE_BYTES = 10_000
_POLL_MS = 20_000


def place_of(message: Any) -> str:
    return f"{message.topic}, partition {message.partition}, offset {message.offset}"


def bury(broker: Broker, store: Store, dead: Sequence[tuple[Any, list[Failure]]]) -> None:
    """The letter is the message unchanged, with the headers `cause` and `origin`."""
    letters = []
    for message, failures in dead:
        cause = "; ".join(failure.cause for failure in failures).encode()[:_MOST_CAUSE_BYTES]
        headers = [("cause", cause), ("origin", place_of(message).encode())]
        letters.append(Outgoing(message.key, message.value, headers))
    if letters:
        # The store first: if it is down, the retry then sends no second letter.
        record_failures(store, [failure for _, failures in dead for failure in failures])
        broker.send(broker.dead_letter_topic, letters)


def replay(broker: Broker, store: Store) -> int:
    """Send the waiting letters again, and count them. One that fails again waits again.

    Each keeps its version, so it cannot overwrite what has been written since.
    """
    backlog = broker.backlog(broker.dead_letter_topic, broker.replay_group)
    listed = list_failures(store)
    with closing(broker.consumer(broker.replay_group)) as consumer, broker.reaching():
        for partition, waiting in backlog.items():
            consumer.assign([partition])
            consumer.seek(partition, position := waiting.start)
            while position < waiting.stop:
                if not (polled := consumer.poll(_POLL_MS)):
                    raise errors.KafkaTimeoutError("the dead letters did not arrive")
                letters = [letter for letter in polled[partition] if letter.offset < waiting.stop]
                broker.send(broker.ingest_topic, [Outgoing(x.key, x.value) for x in letters])
                origins = {dict(letter.headers).get("origin", b"").decode() for letter in letters}
                forget_failures(store, [failure for failure in listed if failure.place in origins])
                position = min(polled[partition][-1].offset + 1, waiting.stop)
                consumer.commit({partition: OffsetAndMetadata(position)})
    return sum(map(len, backlog.values()))
