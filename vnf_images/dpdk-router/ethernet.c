/* Sorting what arrives by its Ethernet header. */
#include "router.h"

void
ether_input(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	const struct rte_ether_hdr *ether = ether_of(frame);

	if (unlikely(frame->data_len < sizeof(*ether) || frame->nb_segs > 1))
		drop(router, frame, DROP_truncated);
	else if (unlikely(!rte_is_same_ether_addr(&ether->dst_addr, &router->ports[port].mac) &&
			  !rte_is_broadcast_ether_addr(&ether->dst_addr)))
		drop(router, frame, DROP_other_mac);
	else if (likely(ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4)))
		ipv4_input(router, port, frame);
	else if (ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_ARP))
		arp_input(router, port, frame);
	else
		drop(router, frame, DROP_not_ipv4);
}
