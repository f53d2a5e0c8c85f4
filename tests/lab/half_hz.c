/* Preloaded, it has DPDK take its timer for half as fast, as a stall does while it measures that. */
#include <dlfcn.h>
#include <stdint.h>

uint64_t
rte_get_tsc_hz(void)
{
	uint64_t (*own)(void) = dlsym(RTLD_NEXT, "rte_get_tsc_hz");

	return own() / 2;
}
