"""Connections to Kafka, and the archive's three topics."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetSpec, TopicPartition, errors

from radsift.classifiers.errors import UnavailableError
from radsift.search.retrying import patiently
from radsift.search.settings import Settings

MAX_MESSAGE_BYTES = 8 << 20

_TIMEOUT_MS = 10_000
_SETTLING_SECONDS = 4
# A dead letter is its message and a little more.
_HEADROOM_BYTES = 1 << 20


@dataclass(frozen=True)
class Outgoing:
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


class Broker:
    """Connects on first use. Every Kafka error leaves it as an UnavailableError."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.ingest_topic = f"{settings.prefix}-ingest"
        self.dead_letter_topic = f"{settings.prefix}-dead-letters"
        self.changes_topic = f"{settings.prefix}-changes"
        self.workers_group = f"{settings.prefix}-workers"
        self.replay_group = f"{settings.prefix}-replay"
        self._producer: KafkaProducer | None = None
        self._has_topics = False

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (errors.KafkaError, OSError) as error:
            where = ", ".join(self._settings.kafka)
            raise UnavailableError(f"Kafka at {where} cannot be used ({error}).") from error

    def send(self, topic: str, messages: Sequence[Outgoing]) -> None:
        """Returns once every in-sync replica has every message."""
        with self.reaching():
            if not self._producer:
                self.create_topics()
                self._producer = KafkaProducer(
                    **self._connection(),
                    acks="all",
                    linger_ms=5,
                    batch_size=256 << 10,
                    max_request_size=MAX_MESSAGE_BYTES + _HEADROOM_BYTES,
                    max_block_ms=_TIMEOUT_MS,
                    delivery_timeout_ms=2 * _TIMEOUT_MS,
                )
            sent = [self._producer.send(topic, m.value, m.key, list(m.headers)) for m in messages]
            # Some failures show only on the message's own future.
            for future in sent:
                future.get(timeout=3 * _TIMEOUT_MS / 1000)

    def consumer(self, group: str | None = None, **options: Any) -> KafkaConsumer:
        """Nothing is committed unless asked, and a new group starts at the beginning."""
        with self.reaching():
            self.create_topics()
            chosen = {"auto_offset_reset": "earliest", "enable_auto_commit": False} | options
            return KafkaConsumer(**self._connection(), group_id=group, **chosen)

    def backlog(self, topic: str, group: str) -> dict[TopicPartition, range]:
        """For each partition, the offsets that `group` has yet to commit."""
        self.create_topics()
        # A new topic, or a broker that has just started, refuses for a moment.
        return patiently(lambda: self._backlog(topic, group), _SETTLING_SECONDS)

    def _backlog(self, topic: str, group: str) -> dict[TopicPartition, range]:
        with self._admin() as admin:
            [described] = admin.describe_topics([topic])
            partitions = [
                TopicPartition(topic, p["partition_index"]) for p in described["partitions"]
            ]
            done = admin.list_group_offsets({group: partitions})[group]
            first, last = (
                admin.list_partition_offsets(dict.fromkeys(partitions, end))
                for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        return {
            p: range(max(first[p].offset, done[p].offset if p in done else 0), last[p].offset)
            for p in partitions
        }

    def waiting(self, topic: str, group: str) -> int:
        return sum(map(len, self.backlog(topic, group).values()))

    def create_topics(self) -> None:
        """Those that are missing, with the cluster's own replication factor."""
        if self._has_topics:
            return
        # With a time limit, Kafka would drop messages that waited out a long outage unread.
        kept = {"retention.ms": "-1", "max.message.bytes": str(MAX_MESSAGE_BYTES)}
        roomier = {"max.message.bytes": str(MAX_MESSAGE_BYTES + _HEADROOM_BYTES)}
        topics = {
            self.ingest_topic: {"num_partitions": self._settings.kafka_partitions, "configs": kept},
            self.dead_letter_topic: {"num_partitions": 1, "configs": kept | roomier},
            self.changes_topic: {"num_partitions": 1},
        }
        with self._admin() as admin:
            for name in topics.keys() - set(admin.list_topics()):
                with suppress(errors.TopicAlreadyExistsError):
                    admin.create_topics({name: topics[name]}, wait_for_metadata=True)
        self._has_topics = True

    def close(self) -> None:
        if self._producer:
            self._producer.close(timeout=1)
            self._producer = None

    @contextmanager
    def _admin(self) -> Iterator[KafkaAdminClient]:
        connection = self._connection()
        with self.reaching(), closing(KafkaAdminClient(**connection)) as admin:
            yield admin

    def _connection(self) -> dict[str, Any]:
        s = self._settings
        files = {
            "cafile": s.kafka_ca_file,
            "certfile": s.kafka_cert_file,
            "keyfile": s.kafka_key_file,
        }
        # A password goes unencrypted only if the settings say so outright.
        has_tls = bool(s.kafka_user or any(files.values())) if s.kafka_tls is None else s.kafka_tls
        connection = {
            "bootstrap_servers": list(s.kafka),
            "client_id": "radsift",
            "security_protocol": ("SASL_" if s.kafka_user else "")
            + ("SSL" if has_tls else "PLAINTEXT"),
            "bootstrap_timeout_ms": _TIMEOUT_MS // 2,
            "request_timeout_ms": _TIMEOUT_MS + _TIMEOUT_MS // 2,
            "reconnect_backoff_max_ms": 2_000,
            **{f"ssl_{name}": str(file) for name, file in files.items() if file},
        }
        if s.kafka_user:
            connection["sasl_mechanism"] = s.kafka_sasl
            connection["sasl_plain_username"] = s.kafka_user
            connection["sasl_plain_password"] = s.kafka_password.get_secret_value()
        return connection
