"""The controller's TLS key and certificate.

Both follow from the cloud's passwords. So there is one secret file to keep, to put in Vault, or to replace.
"""

import datetime
import hashlib
from collections.abc import Mapping
from ipaddress import IPv4Address

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from vcpe.spec.cloud_vars import Controller

# RFC 5280's date for no expiry. A lab's hosts may have no clock that is right.
_VALID = (
    datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC),
    datetime.datetime(9999, 12, 31, 23, 59, 59, 0, datetime.UTC),
)


def _key(passwords: Mapping[str, str]) -> Ed25519PrivateKey:
    """From all of them, of which a compute node knows only two."""
    text = " ".join(["vcpe TLS key", *(passwords[name] for name in sorted(passwords))])
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(text.encode()).digest())


def key_pem(passwords: Mapping[str, str]) -> str:
    return _key(passwords).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def certificate_pem(passwords: Mapping[str, str], controller: Controller) -> str:
    """It signs itself, and clients trust it alone. Ed25519 gives the same signature each time, so nothing restarts."""
    key, name = _key(passwords), x509.Name.from_rfc4514_string("CN=vcpe controller")
    addresses = [x509.IPAddress(IPv4Address(it)) for it in sorted({controller.address, controller.public_address})]
    builder = (
        x509.CertificateBuilder(issuer_name=name, subject_name=name, public_key=key.public_key(), serial_number=1)
        .not_valid_before(_VALID[0])
        .not_valid_after(_VALID[1])
        .add_extension(x509.SubjectAlternativeName(addresses), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )
    return builder.sign(key, None).public_bytes(Encoding.PEM).decode()
