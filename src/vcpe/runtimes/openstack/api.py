"""A connection to a node's cloud, whose failures become errors that a user can act on."""

import contextlib
import logging
import os
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import openstack
import urllib3
from keystoneauth1 import exceptions as keystone_errors
from openstack import exceptions as sdk_errors

from vcpe.errors import InputError, LabError
from vcpe.resources import manual
from vcpe.runtimes.openstack.access import OWN_ENTRY, own_certificate_file, own_clouds_file, own_environment
from vcpe.spec.host_vars import HostVars

T = TypeVar("T")

FAILURES = (sdk_errors.SDKException, keystone_errors.ClientException)
_REQUEST_TIMEOUT_S = 120
_PASSING = (429, 502, 503)
_PAUSES_S = (2, 5, 15)
# It repeats no POST that was sent, since that may have created its thing. The SDK's own retries would.
_RETRY = urllib3.Retry(
    total=6,
    connect=2,
    read=2,
    status_forcelist=_PASSING,
    backoff_factor=1,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class OutageError(LabError):
    """The cloud was busy or away, and may or may not have done what was asked."""


def _is_passing(error: BaseException) -> bool:
    return (getattr(error, "status_code", None) or getattr(error, "http_status", None)) in _PASSING


def _is_outage(error: BaseException) -> bool:
    """Some versions of the SDK wrap a lost connection in an error of their own."""
    return _is_passing(error) or any(
        isinstance(it, keystone_errors.ConnectFailure) for it in (error, error.__context__)
    )


def cause(error: Exception) -> str:
    return " ".join(str(getattr(error, "details", None) or error).split()).rstrip(".")


@dataclass(frozen=True)
class Cloud:
    node: HostVars
    sdk: Any  # openstacksdk's connection

    @property
    def tag(self) -> str:
        return self.node.cloud_tag

    @property
    def project_id(self) -> str:
        return str(self.sdk.current_project_id)

    @property
    def is_admin(self) -> bool:
        return "admin" in self.sdk.session.auth.get_access(self.sdk.session).role_names

    @property
    def mark(self) -> str:
        """For flavors and aggregates, which are global: the cloud records no project for them."""
        return f"{self.tag}:{self.project_id}"

    def error(self, message: str) -> LabError:
        return LabError(f"{self.node.name}: {message}")

    @contextlib.contextmanager
    def doing(self, purpose: str) -> Iterator[None]:
        """`purpose` completes "cannot ..." in the error."""
        try:
            yield
        except FAILURES as error:
            text = cause(error)
            if "quota" in text.lower():
                text += ". Raise the project's quota, or free some of it"
            elif isinstance(error, sdk_errors.ForbiddenException):
                text += f". The rights that are needed are in {manual('existing-cloud')}"
            kind = OutageError if _is_outage(error) else LabError
            raise kind(f"{self.node.name}: cannot {purpose}: {text}.") from None

    def despite_outages(self, step: Callable[[], T]) -> T:
        """For a step that may be done again, whatever became of the last try."""
        for pause_s in _PAUSES_S:
            with contextlib.suppress(OutageError):
                return step()
            time.sleep(pause_s)
        return step()

    def wait(self, found: Callable[[], T], timeout_s: float, what: str) -> T:
        """`what` completes "gave up waiting for ..."."""
        deadline = time.monotonic() + timeout_s
        while not (result := found()):
            if time.monotonic() > deadline:
                raise self.error(f"gave up after {timeout_s:.0f} s waiting for {what}.")
            time.sleep(1)
        return result


def _own_settings(node: HostVars) -> dict[str, Any]:
    os.environ.update(own_environment(node))
    # The SDK would go on to the user's other files, and take any cloud that has our entry's name.
    for path in (own_clouds_file(node), own_certificate_file(node)):
        if not os.access(path, os.R_OK):
            fix = "Run site.yml first, or set lab_secrets_dir to the cloud's folder."
            raise InputError(f"{node.name}: {path}: cannot be read. {fix}")
    # The folder may have moved since its clouds.yaml was written.
    return {"cloud": OWN_ENTRY, "cacert": str(own_certificate_file(node))}


def connect(node: HostVars, patience_s: float = 0) -> Cloud:
    """With patience for a Keystone that is starting."""
    settings: dict[str, Any] = {"cloud": node.cloud} if node.cloud else _own_settings(node)
    warnings.filterwarnings("ignore", module=r"openstack\b")
    logging.getLogger("keystoneauth").addHandler(logging.NullHandler())
    place = f'{node.name}: lab_cloud "{node.cloud}"' if node.cloud else f"{node.name}: {own_clouds_file(node)}"
    started = time.monotonic()
    while True:
        try:
            sdk: Any = openstack.connect(api_timeout=_REQUEST_TIMEOUT_S, **settings)
            for adapter in sdk.session.session.adapters.values():
                adapter.max_retries = _RETRY
            sdk.session.get_token()
            if not sdk.current_project_id:
                raise InputError(f"{place}: the credentials are for no project. Add project_name or project_id.")
            return Cloud(node, sdk)
        except (sdk_errors.ConfigException, keystone_errors.AuthPluginException) as error:
            fix = "Check clouds.yaml, or name it in OS_CLIENT_CONFIG_FILE." if node.cloud else "Run site.yml first."
            raise InputError(f"{place}: {cause(error)}. {fix}") from None
        except keystone_errors.Unauthorized:
            suspect = "the password, the user and the project" if node.cloud else "that lab_secrets_dir is this cloud's"
            raise InputError(f"{place}: Keystone refused the credentials. Check {suspect}.") from None
        except FAILURES as error:
            if "CERTIFICATE_VERIFY_FAILED" in cause(error):
                fix = "Name its CA in cacert" if node.cloud else "Check that lab_secrets_dir is this cloud's"
                raise InputError(f"{place}: Keystone's certificate is not trusted. {fix}.") from None
            if time.monotonic() - started > max(patience_s, sum(_PAUSES_S) * _is_passing(error)):
                raise LabError(f"{place}: Keystone does not answer: {cause(error)}.") from None
            time.sleep(1)
