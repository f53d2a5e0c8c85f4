/* ARP (RFC 826) and the table of neighbours. */
#include <string.h>

#include <rte_arp.h>
#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_hash_crc.h>

#include "router.h"

#define FRESH_SECONDS 30
#define RETRY_SECONDS 1
#define REQUESTS_MAX 3
#define HELD_TOTAL_MAX 256 /* so that a scan of a network cannot empty the frame pool */
#define ARP_FRAME_BYTES (RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN)

static const struct rte_ether_addr broadcast = { .addr_bytes = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } };

bool
arp_init(struct router *router)
{
	const struct rte_hash_parameters parameters = {
		.name = "neighbours",
		.entries = NEIGHBOURS_MAX,
		.key_len = sizeof(uint32_t),
		.hash_func = rte_hash_crc,
		.socket_id = SOCKET_ID_ANY,
	};

	router->neighbour_index = rte_hash_create(&parameters);
	if (router->neighbour_index == NULL)
		fprintf(stderr, "cannot create the ARP table: %s\n", rte_strerror(rte_errno));
	return router->neighbour_index != NULL;
}

static struct neighbour *
find(struct router *router, uint32_t address)
{
	if (likely(router->last_found != NULL && router->last_found->address == address))
		return router->last_found;

	int32_t index = rte_hash_lookup(router->neighbour_index, &address);

	return router->last_found = index < 0 ? NULL : &router->neighbours[index];
}

static struct neighbour *
create(struct router *router, uint16_t port, uint32_t address)
{
	int32_t index = rte_hash_add_key(router->neighbour_index, &address);

	if (index < 0)
		return NULL;
	router->neighbours[index] = (struct neighbour){ .address = address, .port = port };
	return &router->neighbours[index];
}

static void
send_arp(struct router *router, uint16_t port, uint16_t opcode, const struct rte_ether_addr *to,
	 uint32_t address)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(router->pool);

	if (frame == NULL) {
		router->drops[DROP_no_buffer]++;
		return;
	}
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

static void
ask(struct router *router, struct neighbour *neighbour)
{
	neighbour->unanswered++;
	neighbour->review_at = rte_get_timer_cycles() + RETRY_SECONDS * rte_get_timer_hz();
	send_arp(router, neighbour->port, RTE_ARP_OP_REQUEST, &broadcast, neighbour->address);
}

static void
deliver(struct router *router, struct neighbour *neighbour, struct rte_mbuf **frames, uint16_t count)
{
	neighbour->used = true;
	port_send(router, neighbour->port, neighbour->mac, frames, count);
}

static void
release_held(struct router *router, struct neighbour *neighbour)
{
	for (uint8_t i = 0; i < neighbour->held_count; i++) {
		if (neighbour->resolved)
			deliver(router, neighbour, &neighbour->held[i], 1);
		else
			drop(router, neighbour->held[i], DROP_no_neighbour);
	}
	router->held_total -= neighbour->held_count;
	neighbour->held_count = 0;
}

static void
learn(struct router *router, struct neighbour *neighbour, const struct rte_ether_addr *mac)
{
	neighbour->mac = *mac;
	neighbour->resolved = true;
	neighbour->used = false;
	neighbour->unanswered = 0;
	neighbour->review_at = rte_get_timer_cycles() + FRESH_SECONDS * rte_get_timer_hz();
	release_held(router, neighbour);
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

	if (sender != 0 && is_on_link(&router->ports[port], sender)) {
		struct neighbour *neighbour = find(router, sender);

		if (neighbour == NULL && for_us)
			neighbour = create(router, port, sender);
		if (neighbour != NULL)
			learn(router, neighbour, &arp->arp_data.arp_sha);
	}
	if (for_us && arp->arp_opcode == RTE_BE16(RTE_ARP_OP_REQUEST))
		send_arp(router, port, RTE_ARP_OP_REPLY, &arp->arp_data.arp_sha, sender);
	rte_pktmbuf_free(frame);
}

static __rte_noinline void
hold(struct router *router, struct next_hop to, struct rte_mbuf *frame)
{
	struct neighbour *neighbour = find(router, to.gateway);

	if (neighbour == NULL && (neighbour = create(router, to.port, to.gateway)) != NULL)
		ask(router, neighbour);
	if (neighbour == NULL || neighbour->held_count == HELD_FRAMES_MAX ||
	    router->held_total == HELD_TOTAL_MAX) {
		drop(router, frame, DROP_no_neighbour);
		return;
	}
	neighbour->held[neighbour->held_count++] = frame;
	router->held_total++;
}

void
arp_output(struct router *router, struct next_hop to, struct rte_mbuf **frames, uint16_t count)
{
	struct neighbour *neighbour = find(router, to.gateway);

	if (likely(neighbour != NULL && neighbour->resolved))
		deliver(router, neighbour, frames, count);
	else
		for (uint16_t i = 0; i < count; i++)
			hold(router, to, frames[i]);
}

/* A neighbour in use keeps its address while we ask again, so traffic never pauses. */
void
arp_tick(struct router *router, uint64_t now)
{
	const void *key;
	void *unused;
	uint32_t cursor = 0;

	for (int32_t index; (index = rte_hash_iterate(router->neighbour_index, &key, &unused, &cursor)) >= 0;) {
		struct neighbour *neighbour = &router->neighbours[index];

		if (now < neighbour->review_at)
			continue;
		if (neighbour->unanswered < REQUESTS_MAX && (neighbour->used || !neighbour->resolved)) {
			ask(router, neighbour);
			continue;
		}
		release_held(router, neighbour);
		router->last_found = NULL;
		/* An entry that a deletion moves past the cursor is seen at the next tick. */
		if (rte_hash_del_key(router->neighbour_index, &neighbour->address) != index)
			rte_panic("the ARP table and its index disagree\n");
	}
}
