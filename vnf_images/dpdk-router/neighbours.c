/* The table of neighbours, which ARP and IPv6's neighbour discovery fill. */
#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_hash_crc.h>

#include "router.h"

#define FRESH_SECONDS 30
#define RETRY_SECONDS 1
#define REQUESTS_MAX 3
#define HELD_TOTAL_MAX 256 /* so that a scan of a network cannot empty the frame pool */

bool
neighbours_init(struct router *router)
{
	const struct rte_hash_parameters parameters = {
		.name = "neighbours",
		.entries = NEIGHBOURS_MAX,
		.key_len = sizeof(struct station),
		.hash_func = rte_hash_crc,
		.socket_id = SOCKET_ID_ANY,
	};

	router->neighbour_index = rte_hash_create(&parameters);
	if (router->neighbour_index == NULL)
		fprintf(stderr, "cannot create the table of neighbours: %s\n", rte_strerror(rte_errno));
	return router->neighbour_index != NULL;
}

static __rte_noinline struct neighbour *
look_up(struct router *router, struct station station)
{
	int32_t index = rte_hash_lookup(router->neighbour_index, &station);

	return router->last_found = index < 0 ? NULL : &router->neighbours[index];
}

static struct neighbour *
find(struct router *router, struct station station)
{
	if (likely(router->last_found != NULL && is_same_station(&router->last_found->station, &station)))
		return router->last_found;
	return look_up(router, station);
}

static struct neighbour *
create(struct router *router, struct station station)
{
	int32_t index = rte_hash_add_key(router->neighbour_index, &station);

	if (index < 0)
		return NULL;
	router->neighbours[index] = (struct neighbour){ .station = station };
	return &router->neighbours[index];
}

static void
ask(struct router *router, struct neighbour *neighbour)
{
	const struct station *station = &neighbour->station;

	neighbour->unanswered++;
	neighbour->review_at = rte_get_timer_cycles() + RETRY_SECONDS * router->hz;
	if (IN6_IS_ADDR_V4MAPPED(&station->address))
		arp_ask(router, station->port, rte_be_to_cpu_32(station->address.s6_addr32[3]));
	else
		ndp_ask(router, station);
}

static void
deliver(struct router *router, struct neighbour *neighbour, struct rte_mbuf **frames, uint16_t count)
{
	neighbour->used = true;
	if (router->ports[neighbour->station.port].shaper != NULL)
		shaper_send(router, neighbour->station.port, neighbour->mac, frames, count);
	else
		port_send(router, neighbour->station.port, neighbour->mac, frames, count);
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

void
neighbour_learn(struct router *router, struct station station, struct rte_ether_addr mac, bool even_if_new)
{
	struct neighbour *neighbour = find(router, station);

	if (neighbour == NULL && (!even_if_new || (neighbour = create(router, station)) == NULL))
		return;
	neighbour->mac = mac;
	neighbour->resolved = true;
	neighbour->used = false;
	neighbour->unanswered = 0;
	neighbour->review_at = rte_get_timer_cycles() + FRESH_SECONDS * router->hz;
	release_held(router, neighbour);
}

static __rte_noinline void
hold(struct router *router, struct station to, struct rte_mbuf *frame)
{
	struct neighbour *neighbour = find(router, to);

	if (neighbour == NULL && (neighbour = create(router, to)) != NULL)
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
neighbour_output(struct router *router, struct station to, struct rte_mbuf **frames, uint16_t count)
{
	struct neighbour *neighbour = find(router, to);

	if (likely(neighbour != NULL && neighbour->resolved))
		deliver(router, neighbour, frames, count);
	else
		for (uint16_t i = 0; i < count; i++)
			hold(router, to, frames[i]);
}

/* A neighbour in use keeps its address while we ask again, so traffic never pauses. */
void
neighbours_tick(struct router *router, uint64_t now)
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
		if (rte_hash_del_key(router->neighbour_index, &neighbour->station) != index)
			rte_panic("the table of neighbours and its index disagree\n");
	}
}
