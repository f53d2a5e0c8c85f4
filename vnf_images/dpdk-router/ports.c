/* DPDK's Ethernet ports: one receive and one transmit queue each. */
#include <rte_errno.h>
#include <rte_ethdev.h>

#include "router.h"

#define QUEUE_DESCRIPTORS 1024
#define POOL_CACHE 256
#define SPARE_BUFFERS 2047
#define BURSTS_IN_A_ROW 4 /* of one port, while the others wait */

static int
port_start(struct router *router, uint16_t id)
{
	struct rte_eth_conf settings = { .intr_conf.rxq = router->idle == IDLE_BLOCK || router->idle == IDLE_DOZE };
	uint16_t rx_descriptors = QUEUE_DESCRIPTORS, tx_descriptors = QUEUE_DESCRIPTORS;
	unsigned int socket = rte_socket_id();
	struct rte_eth_dev_info about;
	int status = rte_eth_dev_info_get(id, &about);

	if (status != 0)
		return status;
	/* A cloud tells a virtio port its network's MTU, and DPDK refuses any above that. */
	settings.rxmode.mtu = RTE_MIN((uint32_t)about.max_mtu, (uint32_t)RTE_ETHER_MTU);
	status = rte_eth_dev_configure(id, 1, 1, &settings);
	if (status == 0)
		status = rte_eth_dev_adjust_nb_rx_tx_desc(id, &rx_descriptors, &tx_descriptors);
	if (status == 0)
		status = rte_eth_rx_queue_setup(id, 0, rx_descriptors, socket, NULL, router->pool);
	if (status == 0)
		status = rte_eth_tx_queue_setup(id, 0, tx_descriptors, socket, NULL);
	if (status == 0)
		status = rte_eth_dev_start(id);
	if (status == 0)
		status = rte_eth_macaddr_get(id, &router->ports[id].mac);
	/* For neighbour discovery. A port that cannot filter takes it anyway. */
	if (status == 0 && router->ports[id].length6 != 0 && (status = rte_eth_allmulticast_enable(id)) == -ENOTSUP)
		status = 0;
	return status;
}

/*
 * Without hugepages DPDK would give each buffer a page, and all would compete for the same few sets of the cache.
 * No card can be driven then, so a buffer may lie across two pages.
 */
static struct rte_mempool *
create_pool(unsigned int count)
{
	struct rte_pktmbuf_pool_private layout = { .mbuf_data_room_size = RTE_MBUF_DEFAULT_BUF_SIZE };

	if (rte_eal_has_hugepages())
		return rte_pktmbuf_pool_create("frames", count, POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	return rte_mempool_create("frames", count, sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE, POOL_CACHE,
				  sizeof(layout), rte_pktmbuf_pool_init, &layout, rte_pktmbuf_init, NULL, SOCKET_ID_ANY,
				  RTE_MEMPOOL_F_NO_IOVA_CONTIG);
}

bool
ports_start(struct router *router)
{
	if (rte_eth_dev_count_avail() != router->port_count) {
		fprintf(stderr, "the configuration has %u ports, but DPDK found %u\n",
			router->port_count, rte_eth_dev_count_avail());
		return false;
	}
	router->pool = create_pool(router->port_count * 2 * QUEUE_DESCRIPTORS + router->shaper_room + SPARE_BUFFERS);
	if (router->pool == NULL) {
		fprintf(stderr, "cannot create the frame pool: %s\n", rte_strerror(rte_errno));
		return false;
	}
	for (uint16_t id = 0; id < router->port_count; id++) {
		int status = port_start(router, id);

		if (status != 0) {
			fprintf(stderr, "cannot start port %u: %s\n", id, rte_strerror(-status));
			return false;
		}
	}
	return true;
}

void
ports_stop(struct router *router)
{
	for (uint16_t id = 0; id < router->port_count; id++)
		if (rte_eth_dev_stop(id) != 0 || rte_eth_dev_close(id) != 0)
			fprintf(stderr, "port %u did not close cleanly\n", id);
}

static void
port_flush(struct router *router, uint16_t id)
{
	struct port *port = &router->ports[id];
	uint16_t sent = rte_eth_tx_burst(id, 0, port->queue, port->queued);

	port->sent += sent;
	while (sent < port->queued)
		drop(router, port->queue[sent++], DROP_tx_full);
	port->queued = 0;
}

/* For frames that have their addresses. */
void
port_queue(struct router *router, uint16_t id, struct rte_mbuf **frames, uint16_t count)
{
	struct port *port = &router->ports[id];

	if (port->queued + count > BURST)
		port_flush(router, id);
	for (uint16_t i = 0; i < count; i++)
		port->queue[port->queued++] = frames[i];
}

void
port_send(struct router *router, uint16_t id, struct rte_ether_addr to, struct rte_mbuf **frames, uint16_t count)
{
	struct port *port = &router->ports[id];
	const struct rte_ether_addr ends[] = { to, port->mac };

	if (port->queued + count > BURST)
		port_flush(router, id);

	struct rte_mbuf **queue = port->queue + port->queued;

	for (uint16_t i = 0; i < count; i++)
		memcpy(ether_of(queue[i] = frames[i]), ends, sizeof(ends));
	port->queued += count;
}

void
ports_flush(struct router *router)
{
	for (uint16_t id = 0; id < router->port_count; id++) {
		if (router->shaper_backlog > 0 && router->ports[id].shaper != NULL)
			shaper_release(router, id);
		if (router->ports[id].queued > 0)
			port_flush(router, id);
	}
}

/* Frames leave as soon as their burst is done: nothing waits for a fuller batch. A port that is behind is read again. */
unsigned int
ports_poll(struct router *router)
{
	struct rte_mbuf *frames[BURST];
	unsigned int total = 0;

	for (uint16_t port = 0; port < router->port_count; port++) {
		for (uint16_t bursts = 0, count = BURST; count == BURST && bursts < BURSTS_IN_A_ROW; bursts++) {
			count = rte_eth_rx_burst(port, 0, frames, BURST);
			ether_input(router, port, frames, count);
			ports_flush(router);
			router->ports[port].received += count;
			total += count;
		}
	}
	return total;
}
