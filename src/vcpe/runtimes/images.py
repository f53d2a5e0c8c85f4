"""The routers' disk images, built on the node from vnf_images/guest and Debian's stock kernel."""

import re

from vcpe.host import sources
from vcpe.host.shell import CACHE_DIR, Host, words
from vcpe.resources import resource

_KERNEL_PACKAGE = "linux-image-amd64"
_CANDIDATE = f"apt-cache depends {_KERNEL_PACKAGE} 2>/dev/null | sed -n 's/.*Depends: linux-image-//p'"
# Not the rt and cloud flavours: the first would be a knob of its own, and the second lacks drivers.
_STOCK = re.compile(r"\d\S*(?<!-rt)(?<!-cloud)-amd64")


def _installed_kernel(host: Host) -> str | None:
    script = 'for v in $(ls /lib/modules 2>/dev/null | sort -V); do [ ! -e "/boot/vmlinuz-$v" ] || echo "$v"; done'
    versions = host.output(script, "list the kernels").split()
    return next((version for version in reversed(versions) if _STOCK.fullmatch(version)), None)


def ensure(host: Host, router_program: str, build: bool = True) -> tuple[dict[str, str], bool]:
    """The image of each kind of router, and whether they were lacking.

    They are kept until the recipe, the router or the machine's own kernel changes.
    """
    recipe, installed = resource("vnf_images/guest"), _installed_kernel(host)
    folder = sources.build_folder(CACHE_DIR, recipe, f"{router_program} {installed}")
    images = {kind: str(folder / f"{kind}-router.img") for kind in ("linux", "dpdk")}
    lacking = not host.succeeds(" && ".join(words("test", "-e", image) for image in images.values()))
    if not (lacking and build):
        return images, lacking

    sources.upload(host, recipe, folder)
    root, version = "/", installed
    if version is None:
        root = str(folder / "kernel")
        version = _fetch_kernel(host, root)
    recipe_command = ("sh", folder / "build", root, version)
    script = [words(*recipe_command, images["linux"]), words(*recipe_command, images["dpdk"], router_program)]
    host.output("\n".join(["umask 022", *script, words("rm", "-rf", folder / "kernel")]), "build the images", 900)
    return images, True


def _fetch_kernel(host: Host, root: str) -> str:
    """Unpacked and not installed, so the machine boots as before."""
    return host.output(
        f"mkdir {words(root)}; cd {words(root)}\n"
        f'fetch() {{ version=$({_CANDIDATE}); [ "$version" ] && apt-get -qq download "linux-image-$version"; }}\n'
        "{ fetch || { apt-get -qq update || true; fetch; }; } >&2\n"
        "dpkg-deb --extract ./*.deb .\n"
        "[ -e lib ] || ln -s usr/lib lib\n"
        'depmod --basedir . "$version"\n'
        'echo "$version"',
        f"fetch Debian's {_KERNEL_PACKAGE} for the routers' images",
        1800,
    ).strip()
