/* The routing table, on DPDK's longest-prefix-match library. */
#include <rte_errno.h>

#include "router.h"

/* Each /24 that holds a longer prefix takes one. */
#define LONG_PREFIX_GROUPS 4096

bool
routes_init(struct router *router)
{
	const struct rte_lpm_config config = { .max_rules = ROUTES_MAX, .number_tbl8s = LONG_PREFIX_GROUPS };

	router->lpm = rte_lpm_create("routes", SOCKET_ID_ANY, &config);
	if (router->lpm == NULL)
		fprintf(stderr, "cannot create the routing table: %s\n", rte_strerror(rte_errno));
	return router->lpm != NULL;
}

/* Returns why the route was refused, or NULL. */
const char *
route_add(struct router *router, uint32_t network, uint8_t length, struct next_hop hop)
{
	uint32_t index = 0, existing;

	if (length == 0 ? router->default_route != NULL :
			  rte_lpm_is_rule_present(router->lpm, network, length, &existing) == 1)
		return "there is already a route to this network";
	while (index < router->next_hop_count &&
	       (router->next_hops[index].gateway != hop.gateway || router->next_hops[index].port != hop.port))
		index++;
	if (index == NEXT_HOPS_MAX)
		return "too many different gateways";
	if (index == router->next_hop_count)
		router->next_hops[router->next_hop_count++] = hop;

	if (length == 0)
		router->default_route = &router->next_hops[index];
	else if (rte_lpm_add(router->lpm, network, length, index) != 0)
		return "the routing table is full";
	return NULL;
}

const struct next_hop *
route_find(const struct router *router, uint32_t destination)
{
	uint32_t index;

	if (rte_lpm_lookup(router->lpm, destination, &index) == 0)
		return &router->next_hops[index];
	return router->default_route;
}
