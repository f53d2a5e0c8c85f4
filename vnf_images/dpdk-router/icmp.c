/* ICMP (RFC 792): echo replies, and errors for what cannot be forwarded. */
#include <string.h>

#include <rte_icmp.h>

#include "router.h"

#define ERRORS_PER_TICK 10
#define QUOTED_PAYLOAD_BYTES 8

static struct rte_icmp_hdr *
icmp_of(struct rte_ipv4_hdr *ip)
{
	return RTE_PTR_ADD(ip, rte_ipv4_hdr_len(ip));
}

static uint16_t
payload_bytes(const struct rte_ipv4_hdr *ip)
{
	return rte_be_to_cpu_16(ip->total_length) - rte_ipv4_hdr_len(ip);
}

bool
icmp_is_echo_request(struct rte_ipv4_hdr *ip)
{
	return ip->next_proto_id == IPPROTO_ICMP && payload_bytes(ip) >= sizeof(struct rte_icmp_hdr) &&
	       !(ip->fragment_offset & RTE_BE16(RTE_IPV4_HDR_OFFSET_MASK)) &&
	       icmp_of(ip)->icmp_type == ICMP_ECHO;
}

static void
seal(struct rte_icmp_hdr *icmp, uint8_t type, uint16_t bytes)
{
	icmp->icmp_type = type;
	icmp->icmp_code = 0;
	icmp->icmp_cksum = 0;
	icmp->icmp_cksum = ~rte_raw_cksum(icmp, bytes);
}

void
icmp_input(struct router *router, struct rte_mbuf *frame)
{
	struct rte_ipv4_hdr *ip = ipv4_of(frame);
	uint16_t bytes = payload_bytes(ip);

	if (!icmp_is_echo_request(ip) || ip->fragment_offset & RTE_BE16(RTE_IPV4_HDR_MF_FLAG)) {
		drop(router, frame, DROP_local_unsupported);
		return;
	}
	if (rte_raw_cksum(icmp_of(ip), bytes) != 0xffff) {
		drop(router, frame, DROP_bad_checksum);
		return;
	}
	seal(memmove(ip + 1, icmp_of(ip), bytes), ICMP_ECHOREPLY, bytes);
	router->echo_replies++;
	ipv4_originate(router, frame, rte_be_to_cpu_32(ip->dst_addr), rte_be_to_cpu_32(ip->src_addr), bytes);
}

/* No error about a later fragment, or about what may be an error (RFC 1812 section 4.3.2.7). */
static bool
may_report(struct rte_ipv4_hdr *ip)
{
	return !(ip->fragment_offset & RTE_BE16(RTE_IPV4_HDR_OFFSET_MASK)) &&
	       (ip->next_proto_id != IPPROTO_ICMP || icmp_is_echo_request(ip));
}

void
icmp_report(struct router *router, uint16_t port, struct rte_mbuf *offender, uint8_t type)
{
	struct rte_ipv4_hdr *ip = ipv4_of(offender);

	if (router->icmp_error_budget == 0 || !may_report(ip))
		return;

	struct rte_mbuf *frame = new_frame(router);

	if (frame == NULL)
		return;

	struct rte_icmp_hdr *icmp = memset(ipv4_of(frame) + 1, 0, sizeof(*icmp));
	uint16_t quoted = rte_ipv4_hdr_len(ip) + RTE_MIN(payload_bytes(ip), QUOTED_PAYLOAD_BYTES);

	memcpy(icmp + 1, ip, quoted);
	seal(icmp, type, sizeof(*icmp) + quoted);
	router->icmp_error_budget--;
	router->icmp_errors++;
	ipv4_originate(router, frame, router->ports[port].address, rte_be_to_cpu_32(ip->src_addr),
		       sizeof(*icmp) + quoted);
}

void
icmp_tick(struct router *router)
{
	router->icmp_error_budget = ERRORS_PER_TICK;
}
