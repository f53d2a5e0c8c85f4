/* IPv6 validation and forwarding (RFC 8200). Extension headers pass unread. */
#include <netinet/icmp6.h>

#include "flows.h"

static bool
is_ours(const struct router *router, const struct in6_addr *address)
{
	for (uint16_t id = 0; id < router->port_count; id++)
		if (router->ports[id].length6 != 0 && IN6_ARE_ADDR_EQUAL(&router->ports[id].address6, address))
			return true;
	return false;
}

/* ::/8 has the unspecified, loopback and mapped addresses. From fe80:: on, each is local or multicast. */
static bool
is_routable(const struct in6_addr *address)
{
	return address->s6_addr[0] != 0 && rte_be_to_cpu_16(address->s6_addr16[0]) < 0xfe80;
}

/* Returns why the frame must be dropped, or DROP_REASON_COUNT. */
static enum drop_reason
find_fault(struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);
	uint32_t available = frame->data_len - sizeof(struct rte_ether_hdr);

	if (available < sizeof(*ip))
		return DROP_truncated;
	if (ip->ip6_vfc >> 4 != 6)
		return DROP_bad_header;
	return rte_be_to_cpu_16(ip->ip6_plen) > available - sizeof(*ip) ? DROP_truncated : DROP_REASON_COUNT;
}

static bool
is_martian(const struct router *router, struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);

	return !rte_is_unicast_ether_addr(&ether_of(frame)->dst_addr) || !is_routable(&ip->ip6_src) ||
	       !is_routable(&ip->ip6_dst) || is_ours(router, &ip->ip6_src);
}

bool
ipv6_needs_flow(const struct router *router, struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);

	return find_fault(frame) == DROP_REASON_COUNT && !is_martian(router, frame) &&
	       !(ip->ip6_nxt == IPPROTO_ICMPV6 && is_ours(router, &ip->ip6_dst));
}

/* NULL for a frame that is for handle_other() instead. */
static const struct station *
route(const struct router *router, struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);

	if (find_fault(frame) != DROP_REASON_COUNT || is_martian(router, frame) || ip->ip6_hlim <= 1 ||
	    is_ours(router, &ip->ip6_dst))
		return NULL;
	return route6_find(router, &ip->ip6_dst);
}

static struct station
neighbour_for(const struct station *hop, struct rte_mbuf *frame)
{
	return IN6_IS_ADDR_UNSPECIFIED(&hop->address) ? (struct station){ ipv6_of(frame)->ip6_dst, hop->port } : *hop;
}

static void
handle_other(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);
	enum drop_reason fault = find_fault(frame);

	if (fault != DROP_REASON_COUNT) {
		drop(router, frame, fault);
	} else if (IN6_IS_ADDR_MULTICAST(&ip->ip6_dst) || is_ours(router, &ip->ip6_dst)) {
		icmp6_input(router, port, frame);
	} else if (is_martian(router, frame)) {
		drop(router, frame, DROP_martian);
	} else if (route6_find(router, &ip->ip6_dst) == NULL) {
		icmp6_report(router, port, frame, ICMP6_DST_UNREACH);
		drop(router, frame, DROP_no_route);
	} else {
		icmp6_report(router, port, frame, ICMP6_TIME_EXCEEDED);
		drop(router, frame, DROP_ttl_expired);
	}
}

static void
forward(struct router *router, uint16_t port, struct station to, struct rte_mbuf **frames, uint16_t count)
{
	if (router->flows != NULL && port == LAN && to.port == WAN)
		count = filter_frames(router, LAN, IPV6, frames, count);
	for (uint16_t i = 0; i < count; i++)
		ipv6_of(frames[i])->ip6_hlim--;
	router->forwarded += count;
	neighbour_output(router, to, frames, count);
}

void
ipv6_input(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count)
{
	const struct station *hops[BURST];

	if (router->flows != NULL && port == WAN)
		count = filter_frames(router, WAN, IPV6, frames, count);
	for (uint16_t i = 0; i < count; i++)
		hops[i] = route(router, frames[i]);
	for (uint16_t first = 0, end = 1; first < count; first = end++) {
		if (unlikely(hops[first] == NULL)) {
			handle_other(router, port, frames[first]);
			continue;
		}

		const struct station to = neighbour_for(hops[first], frames[first]);
		const bool connected = IN6_IS_ADDR_UNSPECIFIED(&hops[first]->address);

		while (end < count && hops[end] == hops[first] &&
		       (!connected || IN6_ARE_ADDR_EQUAL(&ipv6_of(frames[end])->ip6_dst, &to.address)))
			end++;
		forward(router, port, to, frames + first, end - first);
	}
}

void
ipv6_originate(struct router *router, struct rte_mbuf *frame)
{
	const struct in6_addr *destination = &ipv6_of(frame)->ip6_dst;
	const struct station *hop = is_routable(destination) ? route6_find(router, destination) : NULL;

	if (hop == NULL)
		drop(router, frame, DROP_no_route);
	else
		neighbour_output(router, neighbour_for(hop, frame), &frame, 1);
}
