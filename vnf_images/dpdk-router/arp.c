/* ARP (RFC 826). */
#include <string.h>

#include <rte_arp.h>

#include "router.h"

#define ARP_FRAME_BYTES (RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN)

static const struct rte_ether_addr broadcast = { .addr_bytes = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } };

static void
send_arp(struct router *router, uint16_t port, uint16_t opcode, const struct rte_ether_addr *to,
	 uint32_t address)
{
	struct rte_mbuf *frame = new_frame(router);

	if (frame == NULL)
		return;
	frame->data_len = frame->pkt_len = ARP_FRAME_BYTES;

	struct rte_ether_hdr *ether = memset(ether_of(frame), 0, ARP_FRAME_BYTES);
	struct rte_arp_hdr *arp = (struct rte_arp_hdr *)(ether + 1);

	ether->ether_type = RTE_BE16(RTE_ETHER_TYPE_ARP);
	arp->arp_hardware = RTE_BE16(RTE_ARP_HRD_ETHER);
	arp->arp_protocol = RTE_BE16(RTE_ETHER_TYPE_IPV4);
	arp->arp_hlen = RTE_ETHER_ADDR_LEN;
	arp->arp_plen = sizeof(uint32_t);
	arp->arp_opcode = rte_cpu_to_be_16(opcode);
	arp->arp_data.arp_sha = router->ports[port].mac;
	arp->arp_data.arp_sip = rte_cpu_to_be_32(router->ports[port].address);
	if (opcode == RTE_ARP_OP_REPLY)
		arp->arp_data.arp_tha = *to;
	arp->arp_data.arp_tip = rte_cpu_to_be_32(address);
	port_send(router, port, *to, &frame, 1);
}

void
arp_ask(struct router *router, uint16_t port, uint32_t address)
{
	send_arp(router, port, RTE_ARP_OP_REQUEST, &broadcast, address);
}

static bool
is_well_formed(const struct rte_mbuf *frame, const struct rte_arp_hdr *arp)
{
	return frame->data_len >= sizeof(struct rte_ether_hdr) + sizeof(*arp) &&
	       arp->arp_hardware == RTE_BE16(RTE_ARP_HRD_ETHER) &&
	       arp->arp_protocol == RTE_BE16(RTE_ETHER_TYPE_IPV4) &&
	       arp->arp_hlen == RTE_ETHER_ADDR_LEN && arp->arp_plen == sizeof(uint32_t) &&
	       rte_is_valid_assigned_ether_addr(&arp->arp_data.arp_sha);
}

void
arp_input(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	const struct rte_arp_hdr *arp = (const struct rte_arp_hdr *)(ether_of(frame) + 1);

	if (!is_well_formed(frame, arp)) {
		drop(router, frame, DROP_bad_arp);
		return;
	}

	uint32_t sender = rte_be_to_cpu_32(arp->arp_data.arp_sip);
	bool for_us = rte_be_to_cpu_32(arp->arp_data.arp_tip) == router->ports[port].address;

	if (sender != 0 && is_on_link(&router->ports[port], sender))
		neighbour_learn(router, ipv4_station(port, sender), arp->arp_data.arp_sha, for_us);
	if (for_us && arp->arp_opcode == RTE_BE16(RTE_ARP_OP_REQUEST))
		send_arp(router, port, RTE_ARP_OP_REPLY, &arp->arp_data.arp_sha, sender);
	rte_pktmbuf_free(frame);
}
