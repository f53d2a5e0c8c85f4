/* ICMPv6 (RFC 4443): echo replies, and errors for what cannot be forwarded. */
#include <netinet/icmp6.h>

#include "router.h"

#define QUOTED_BYTES_MAX (1280 - sizeof(struct ip6_hdr) - sizeof(struct icmp6_hdr))

static struct icmp6_hdr *
icmp6_of(struct rte_mbuf *frame)
{
	return (struct icmp6_hdr *)(ipv6_of(frame) + 1);
}

static bool
has_message(const struct ip6_hdr *ip)
{
	return ip->ip6_nxt == IPPROTO_ICMPV6 && rte_be_to_cpu_16(ip->ip6_plen) >= sizeof(struct icmp6_hdr);
}

/* Of the message and its pseudo-header, whose addresses lie just before it. */
static uint16_t
sum_of(const struct ip6_hdr *ip)
{
	const size_t bytes = 2 * sizeof(struct in6_addr) + rte_be_to_cpu_16(ip->ip6_plen);
	const void *addresses = RTE_PTR_ADD(ip, offsetof(struct ip6_hdr, ip6_src));

	return fold((uint32_t)rte_raw_cksum(addresses, bytes) + ip->ip6_plen + RTE_BE16(IPPROTO_ICMPV6));
}

void
icmp6_wrap(struct rte_mbuf *frame, struct in6_addr source, struct in6_addr destination, uint16_t bytes,
	   uint8_t hop_limit)
{
	struct ip6_hdr *ip = ipv6_of(frame);

	ether_of(frame)->ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV6);
	*ip = (struct ip6_hdr){
		.ip6_flow = RTE_BE32(6 << 28),
		.ip6_plen = rte_cpu_to_be_16(bytes),
		.ip6_nxt = IPPROTO_ICMPV6,
		.ip6_hlim = hop_limit,
		.ip6_src = source,
		.ip6_dst = destination,
	};
	icmp6_of(frame)->icmp6_cksum = 0;
	icmp6_of(frame)->icmp6_cksum = ~sum_of(ip);
	frame->data_len = frame->pkt_len = sizeof(struct rte_ether_hdr) + sizeof(*ip) + bytes;
}

void
icmp6_input(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	const struct ip6_hdr *ip = ipv6_of(frame);
	struct icmp6_hdr *icmp = icmp6_of(frame);

	if (!has_message(ip)) {
		drop(router, frame, DROP_local_unsupported);
	} else if (sum_of(ip) != 0xffff) {
		drop(router, frame, DROP_bad_checksum);
	} else if (icmp->icmp6_type == ND_NEIGHBOR_SOLICIT || icmp->icmp6_type == ND_NEIGHBOR_ADVERT) {
		ndp_input(router, port, frame);
	} else if (icmp->icmp6_type != ICMP6_ECHO_REQUEST || IN6_IS_ADDR_MULTICAST(&ip->ip6_dst)) {
		drop(router, frame, DROP_local_unsupported);
	} else {
		icmp->icmp6_type = ICMP6_ECHO_REPLY;
		icmp6_wrap(frame, ip->ip6_dst, ip->ip6_src, rte_be_to_cpu_16(ip->ip6_plen), OWN_TTL);
		router->echo_replies++;
		ipv6_originate(router, frame);
	}
}

void
icmp6_report(struct router *router, uint16_t port, struct rte_mbuf *offender, uint8_t type)
{
	const struct ip6_hdr *ip = ipv6_of(offender);
	const bool may_be_error = ip->ip6_nxt == IPPROTO_ICMPV6 &&
				  !(has_message(ip) && icmp6_of(offender)->icmp6_type & ICMP6_INFOMSG_MASK);
	struct rte_mbuf *frame;

	if (router->icmp_error_budget == 0 || may_be_error || (frame = new_frame(router)) == NULL)
		return;

	const uint16_t quoted = RTE_MIN(sizeof(*ip) + rte_be_to_cpu_16(ip->ip6_plen), QUOTED_BYTES_MAX);

	*icmp6_of(frame) = (struct icmp6_hdr){ .icmp6_type = type };
	memcpy(icmp6_of(frame) + 1, ip, quoted);
	icmp6_wrap(frame, router->ports[port].address6, ip->ip6_src, sizeof(struct icmp6_hdr) + quoted, OWN_TTL);
	router->icmp_error_budget--;
	router->icmp_errors++;
	ipv6_originate(router, frame);
}
