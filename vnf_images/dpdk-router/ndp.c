/* IPv6's neighbour solicitations and advertisements (RFC 4861 section 7). */
#include <netinet/icmp6.h>

#include "router.h"

#define LINK_HOP_LIMIT 255
#define OPTION_UNIT 8

/* Either message, as the router sends it. */
struct message {
	struct nd_neighbor_advert head;
	struct nd_opt_hdr option;
	struct rte_ether_addr mac;
};

static const struct in6_addr all_nodes = { .s6_addr = { 0xff, 0x02, [15] = 1 } };

static struct rte_ether_addr
mac_of_group(const struct in6_addr *group)
{
	const uint8_t *last = &group->s6_addr[12];

	return (struct rte_ether_addr){ .addr_bytes = { 0x33, 0x33, last[0], last[1], last[2], last[3] } };
}

static void
send_message(struct router *router, struct station to, struct rte_ether_addr mac, struct nd_neighbor_advert head)
{
	const struct port *port = &router->ports[to.port];
	const uint8_t option = head.nd_na_type == ND_NEIGHBOR_SOLICIT ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR;
	const struct message message = { head, { option, 1 }, port->mac };
	struct rte_mbuf *frame = new_frame(router);

	if (frame == NULL)
		return;
	memcpy(ipv6_of(frame) + 1, &message, sizeof(message));
	icmp6_wrap(frame, port->address6, to.address, sizeof(message), LINK_HOP_LIMIT);
	port_send(router, to.port, mac, &frame, 1);
}

void
ndp_ask(struct router *router, const struct station *station)
{
	struct station group = { { .s6_addr = { 0xff, 0x02, [11] = 1, 0xff } }, station->port };

	memcpy(&group.address.s6_addr[13], &station->address.s6_addr[13], 3);
	send_message(router, group, mac_of_group(&group.address),
		     (struct nd_neighbor_advert){ .nd_na_type = ND_NEIGHBOR_SOLICIT, .nd_na_target = station->address });
}

/* False if the options are malformed. `mac` stays as it is if none of them is of that type. */
static bool
read_mac(const uint8_t *at, const uint8_t *end, uint8_t type, struct rte_ether_addr *mac)
{
	for (; at < end; at += at[1] * OPTION_UNIT) {
		if (end - at < OPTION_UNIT || at[1] == 0 || at[1] * OPTION_UNIT > end - at)
			return false;
		if (at[0] == type)
			memcpy(mac, at + sizeof(struct nd_opt_hdr), sizeof(*mac));
	}
	return rte_is_valid_assigned_ether_addr(mac);
}

static void
answer(struct router *router, struct station asker, struct rte_ether_addr mac)
{
	const struct port *port = &router->ports[asker.port];
	struct nd_neighbor_advert head = {
		.nd_na_type = ND_NEIGHBOR_ADVERT,
		.nd_na_flags_reserved = ND_NA_FLAG_ROUTER | ND_NA_FLAG_OVERRIDE,
		.nd_na_target = port->address6,
	};

	/* One without an address is about to take ours. */
	if (IN6_IS_ADDR_UNSPECIFIED(&asker.address)) {
		send_message(router, (struct station){ all_nodes, asker.port }, mac_of_group(&all_nodes), head);
		return;
	}
	head.nd_na_flags_reserved |= ND_NA_FLAG_SOLICITED;
	if (is_on_link6(port, &asker.address))
		neighbour_learn(router, asker, mac, true);
	send_message(router, asker, mac, head);
}

void
ndp_input(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);
	const struct nd_neighbor_advert *head = (const struct nd_neighbor_advert *)(ip + 1);
	const uint16_t bytes = rte_be_to_cpu_16(ip->ip6_plen);
	const bool asks = head->nd_na_type == ND_NEIGHBOR_SOLICIT;
	struct rte_ether_addr mac = ether_of(frame)->src_addr;

	if (bytes < sizeof(*head) || ip->ip6_hlim != LINK_HOP_LIMIT || head->nd_na_code != 0 ||
	    !read_mac((const uint8_t *)(head + 1), (const uint8_t *)head + bytes,
		      asks ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR, &mac)) {
		drop(router, frame, DROP_bad_ndp);
		return;
	}
	if (asks && IN6_ARE_ADDR_EQUAL(&head->nd_na_target, &router->ports[port].address6))
		answer(router, (struct station){ ip->ip6_src, port }, mac);
	else if (!asks && is_on_link6(&router->ports[port], &head->nd_na_target))
		neighbour_learn(router, (struct station){ head->nd_na_target, port }, mac, false);
	rte_pktmbuf_free(frame);
}
