"""A broker with a SASL/SCRAM listener over TLS, and an authorizer that denies by default."""

import subprocess

from confluent_kafka import KafkaException
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from tools.broker.node import QUICK_START, Node, free_port
from tools.harness.commands import eventually

_STORE_PASSWORD = "only-for-tests"
_PROTOCOLS = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL"


def certificate(folder, name, host="localhost"):
    """A new key store for 127.0.0.1 and the host, and its self-signed certificate as a PEM file."""
    folder.mkdir(parents=True, exist_ok=True)
    store, pem = folder / f"{name}.p12", folder / f"{name}.pem"
    keytool = ["keytool", "-alias", name, "-keystore", store, "-storepass", _STORE_PASSWORD]
    subject = ["-dname", f"CN={name}", "-ext", f"san=ip:127.0.0.1,dns:{host}", "-keyalg", "EC"]
    subprocess.run([*keytool, "-genkeypair", *subject], check=True, capture_output=True)
    subprocess.run([*keytool, "-exportcert", "-rfc", "-file", pem], check=True, capture_output=True)
    return store, pem


class SecureNode(Node):
    """`bootstrap` stays open to all, for a test's own clients. Users connect to `secure`."""

    def __init__(self, folder, super_users=(), host="localhost", port=None):
        super().__init__(folder, java_options=QUICK_START)
        self.secure = f"127.0.0.1:{port or free_port()}"
        store, self.ca = certificate(folder, "broker", host)
        login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        for name in ("listeners", "advertised.listeners"):
            self.properties[name] += f",SASL_SSL://{self.secure}"
        self.properties |= {
            "listener.security.protocol.map": _PROTOCOLS,
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": store,
            "ssl.keystore.password": _STORE_PASSWORD,
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": ";".join(f"User:{name}" for name in ("ANONYMOUS", *super_users)),
        }

    def login(self, user, password):
        """The librdkafka properties of a user."""
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": user,
            "sasl.password": password,
            "ssl.ca.location": str(self.ca),
        }

    def add_user(self, user, password, rights=()):
        """Each right is a resource type, a name, a pattern type and an operation."""
        admin = AdminClient({"bootstrap.servers": self.bootstrap, "log_level": 0})
        allow = AclPermissionType.ALLOW
        bindings = [
            AclBinding(kind, name, pattern, f"User:{user}", "*", AclOperation[operation], allow)
            for kind, name, pattern, operation in rights
        ]
        for future in admin.create_acls(bindings).values() if bindings else ():
            future.result()
        # The broker applies changes in order, so the rights hold once the password does.
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        change = UserScramCredentialUpsertion(user, scram, password.encode())
        admin.alter_user_scram_credentials([change])[user].result()
        eventually(lambda: self._lets_in(user, password))

    def _lets_in(self, user, password):
        own = {"bootstrap.servers": self.secure, "log_level": 0}
        try:
            return AdminClient(own | self.login(user, password)).list_topics(timeout=2).brokers
        except KafkaException:
            return False


def variables(properties):
    """librdkafka properties as mendgate's environment variables, and a signing key."""
    named = {f"MENDGATE_KAFKA__{k.upper().replace('.', '_')}": v for k, v in properties.items()}
    return named | {"MENDGATE_SIGNING_KEY": "a-key-for-trials"}
