/* Translating addresses and ports (RFC 3022). Checksums are adjusted, so a frame that came damaged stays so. */
#include <rte_icmp.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#include "flows.h"

/* What a checksum's sum grows by (RFC 1624). */
static uint32_t
growth(uint32_t before, uint32_t after)
{
	return (~before & 0xffff) + (~before >> 16) + (after & 0xffff) + (after >> 16);
}

static uint16_t
adjusted(uint16_t checksum, uint32_t by)
{
	return ~fold((uint16_t)~checksum + by);
}

static uint32_t
set_address(struct rte_ipv4_hdr *ip, enum end end, rte_be32_t address)
{
	const uint32_t by = growth(end == SOURCE ? ip->src_addr : ip->dst_addr, address);

	if (end == SOURCE)
		ip->src_addr = address;
	else
		ip->dst_addr = address;
	ip->hdr_checksum = adjusted(ip->hdr_checksum, by);
	return by;
}

/* A quoted TCP header may end before its checksum. */
static __rte_always_inline void
set_end(struct rte_ipv4_hdr *ip, void *transport, size_t bytes, enum end end, rte_be32_t address, rte_be16_t port)
{
	struct rte_icmp_hdr *icmp = transport;
	struct rte_udp_hdr *udp = transport;
	struct rte_tcp_hdr *tcp = transport;
	uint32_t by = set_address(ip, end, address);

	if (ip->next_proto_id == IPPROTO_ICMP) {
		icmp->icmp_cksum = adjusted(icmp->icmp_cksum, growth(icmp->icmp_ident, port));
		icmp->icmp_ident = port;
		return;
	}
	by += growth(end == SOURCE ? udp->src_port : udp->dst_port, port);
	if (end == SOURCE)
		udp->src_port = port;
	else
		udp->dst_port = port;
	if (ip->next_proto_id == IPPROTO_TCP && bytes >= sizeof(*tcp))
		tcp->cksum = adjusted(tcp->cksum, by);
	else if (ip->next_proto_id == IPPROTO_UDP && udp->dgram_cksum != 0) /* 0 means that there is none */
		udp->dgram_cksum = adjusted(udp->dgram_cksum, by) ?: 0xffff;
}

static __rte_noinline void
translate_error(const struct packet *packet, struct rte_ipv4_hdr *ip, enum end end, rte_be32_t address, rte_be16_t port)
{
	struct rte_icmp_hdr *icmp = (struct rte_icmp_hdr *)packet->transport;
	struct rte_ipv4_hdr *inner = (struct rte_ipv4_hdr *)packet->quoted;
	const size_t bytes = packet->transport_bytes - sizeof(*icmp), header_bytes = rte_ipv4_hdr_len(inner);
	const uint16_t before = rte_raw_cksum(inner, bytes);

	set_end(inner, packet->quoted + header_bytes, bytes - header_bytes, !end, address, port);
	icmp->icmp_cksum = adjusted(icmp->icmp_cksum, growth(before, rte_raw_cksum(inner, bytes)));
	(void)set_address(ip, end, address);
}

void
nat_translate(const struct router *router, const struct flow *flow, const struct packet *packet,
	      struct rte_ipv4_hdr *ip)
{
	const bool leaves = packet->tuple.side == LAN;
	const enum end end = leaves ? SOURCE : DESTINATION;
	const rte_be32_t address = leaves ? rte_cpu_to_be_32(router->ports[WAN].address) : flow->from_lan.addresses[SOURCE];
	const rte_be16_t port = leaves ? flow->public_port : flow->from_lan.ports[SOURCE];

	if (likely(packet->quoted == NULL))
		set_end(ip, packet->transport, packet->transport_bytes, end, address, port);
	else
		translate_error(packet, ip, end, address, port);
}
