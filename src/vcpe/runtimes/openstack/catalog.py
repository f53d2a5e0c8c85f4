"""What our controller's Keystone must hold."""

from vcpe.runtimes.openstack.access import REGION, api_url
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.secrets import Secrets

SERVICES = {"image": "glance", "placement": "placement", "compute": "nova", "network": "neutron"}


def register(cloud: Cloud, secrets: Secrets) -> None:
    identity, controller = cloud.sdk.identity, cloud.node.controller
    assert controller
    with cloud.doing("fill Keystone's catalog"):
        project = identity.find_project("service", domain_id="default")
        project = project or identity.create_project(name="service", domain_id="default")
        roles = [role for role in identity.roles() if role.name in ("admin", "service")]
        for kind, name in SERVICES.items():
            password = secrets.passwords[name]
            if user := identity.find_user(name, domain_id="default"):
                identity.update_user(user, password=password)
            else:
                user = identity.create_user(name=name, password=password, domain_id="default")
            for role in roles:
                identity.assign_project_role_to_user(project, user, role)
            service = identity.find_service(name) or identity.create_service(name=name, type=kind)
            for endpoint in identity.endpoints(service_id=service.id):
                identity.delete_endpoint(endpoint)
            for interface, address in (("internal", controller.address), ("public", controller.public_address)):
                url = api_url(address, kind)
                identity.create_endpoint(service_id=service.id, interface=interface, url=url, region_id=REGION)
