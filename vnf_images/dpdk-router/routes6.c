/* The IPv6 routing table. Addresses reach the library untyped, since DPDK 24.11 changed their type. */
#include <rte_lpm6.h>

#include "router.h"

/* A prefix takes one for each byte beyond its third that no other prefix shares. */
#define LONG_PREFIX_GROUPS 16384

struct in6_addr
network6_of(struct in6_addr address, uint8_t length)
{
	for (unsigned int bit = length; bit < 128; bit++)
		address.s6_addr[bit / 8] &= ~(0x80 >> bit % 8);
	return address;
}

bool
is_on_link6(const struct port *port, const struct in6_addr *address)
{
	const struct in6_addr own = network6_of(port->address6, port->length6), other = network6_of(*address, port->length6);

	return port->length6 != 0 && IN6_ARE_ADDR_EQUAL(&own, &other);
}

const char *
route6_add(struct router *router, const struct in6_addr *network, uint8_t length, struct station hop)
{
	const struct rte_lpm6_config config = { .max_rules = ROUTES_MAX, .number_tbl8s = LONG_PREFIX_GROUPS };
	uint32_t index = 0, existing;

	if (router->lpm6 == NULL && (router->lpm6 = rte_lpm6_create("routes6", SOCKET_ID_ANY, &config)) == NULL)
		return "the IPv6 routing table needs 90 MB more memory";
	if (length == 0 ? router->default_route6 != NULL :
			  rte_lpm6_is_rule_present(router->lpm6, (const void *)network, length, &existing) == 1)
		return "there is already a route to this network";
	while (index < router->next_hop6_count && !is_same_station(&router->next_hops6[index], &hop))
		index++;
	if (index == NEXT_HOPS_MAX)
		return "too many different gateways";
	if (index == router->next_hop6_count)
		router->next_hops6[router->next_hop6_count++] = hop;

	if (length == 0)
		router->default_route6 = &router->next_hops6[index];
	else if (rte_lpm6_add(router->lpm6, (const void *)network, length, index) != 0)
		return "the routing table is full";
	return NULL;
}

const struct station *
route6_find(const struct router *router, const struct in6_addr *destination)
{
	uint32_t index;

	if (rte_lpm6_lookup(router->lpm6, (const void *)destination, &index) == 0)
		return &router->next_hops6[index];
	return router->default_route6;
}
