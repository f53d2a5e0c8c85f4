/*
 * DPDK back end. A burst is stamped just before the driver gets it, and as the driver hands it over.
 * DPDK gives no hardware time for each frame that is sent, so none is used for those that arrive either.
 */
#include <getopt.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>

#include "port.h"
#include "waiter.h"

#define RX_DESCRIPTORS 4096
#define TX_DESCRIPTORS 1024
#define POOL_BUFFERS 8191
#define POOL_CACHE 256
#define LINK_WAIT_MS 15000

struct port {
	uint16_t id;
	bool tagged;
	bool started;
	struct rte_mempool *rx_pool;
	struct rte_mempool *tx_pool; /* of buffers no larger than needed, which keeps them in the caches */
	uint64_t drops_told;
	unsigned int incoming_count;
	struct rte_mempool *incoming_pool; /* if they are all of one, and none is chained */
	struct rte_mbuf *incoming[RECEIVE_BURST];
	struct rte_mbuf *outgoing[SEND_BURST_MAX];
};

static int64_t
now_ns(void)
{
	return monotonic_ns();
}

static bool
start(int argc, char **argv)
{
	optind = 1;
	if (rte_eal_init(argc, argv) >= 0)
		return true;
	fprintf(stderr, "vcpe-tester: cannot start DPDK: %s\n", rte_strerror(rte_errno));
	return false;
}

static bool
await_link(uint16_t id)
{
	struct rte_eth_link link;

	for (int waited_ms = 0; waited_ms < LINK_WAIT_MS; waited_ms += 10) {
		if (rte_eth_link_get_nowait(id, &link) == 0 && link.link_status == RTE_ETH_LINK_UP)
			return true;
		rte_delay_us_sleep(10000);
	}
	return false;
}

static struct rte_mempool *
create_pool(const char *use, uint16_t id, unsigned int bytes)
{
	char name[RTE_MEMPOOL_NAMESIZE];

	snprintf(name, sizeof(name), "%s%u", use, id);
	return rte_pktmbuf_pool_create(name, POOL_BUFFERS, POOL_CACHE, 0, (uint16_t)(RTE_PKTMBUF_HEADROOM + bytes),
				       SOCKET_ID_ANY);
}

/* Returns the step that failed, with a negative errno in status, or NULL. */
static const char *
attach(struct port *port, const struct port_options *options, uint8_t mac[MAC_BYTES], int *status)
{
	struct rte_eth_conf settings = { .rxmode.mtu = RTE_MAX(options->frame_bytes - ETH_HEADER_BYTES, 1500u) };
	uint16_t rx_descriptors = RX_DESCRIPTORS, tx_descriptors = TX_DESCRIPTORS;
	struct rte_eth_fc_conf pause;

	if ((*status = rte_eth_dev_get_port_by_name(options->device, &port->id)) != 0)
		return "find it among DPDK's ports";
	/* Cards take their buffers' size in whole kilobytes. */
	port->rx_pool = create_pool("rx", port->id, RTE_ALIGN_CEIL(settings.rxmode.mtu + 64, 1024));
	port->tx_pool = create_pool("tx", port->id, RTE_CACHE_LINE_ROUNDUP(options->frame_bytes));
	*status = -rte_errno;
	if (port->rx_pool == NULL || port->tx_pool == NULL)
		return "create its frame pools";
	if ((*status = rte_eth_dev_configure(port->id, 1, 1, &settings)) != 0 ||
	    (*status = rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &rx_descriptors, &tx_descriptors)) != 0 ||
	    (*status = rte_eth_rx_queue_setup(port->id, 0, rx_descriptors, SOCKET_ID_ANY, NULL, port->rx_pool)) != 0 ||
	    (*status = rte_eth_tx_queue_setup(port->id, 0, tx_descriptors, SOCKET_ID_ANY, NULL)) != 0)
		return "configure it";
	if ((*status = rte_eth_dev_start(port->id)) != 0)
		return "start it";
	port->started = true;
	if (options->multicast && (*status = rte_eth_allmulticast_enable(port->id)) != 0 && *status != -ENOTSUP)
		return "turn its filter of groups off";
	/* A card that pauses its neighbour turns loss into delay. Virtual ones have no such setting. */
	if (rte_eth_dev_flow_ctrl_get(port->id, &pause) == 0 && pause.mode != RTE_ETH_FC_NONE) {
		pause.mode = RTE_ETH_FC_NONE;
		pause.autoneg = 0;
		if ((*status = rte_eth_dev_flow_ctrl_set(port->id, &pause)) != 0 && *status != -ENOTSUP)
			return "turn its pause frames off";
	}
	if ((*status = rte_eth_macaddr_get(port->id, (struct rte_ether_addr *)mac)) != 0)
		return "read its MAC address";
	*status = -ENOLINK;
	return await_link(port->id) ? NULL : "get a link";
}

/* In a pool with no private area, the room for data follows each buffer's header. */
static uint8_t *
data_of(struct rte_mbuf *buffer)
{
	return (uint8_t *)(buffer + 1) + RTE_PKTMBUF_HEADROOM;
}

/* Ours are never shared. Nor are they chained, unless a frame arrives that is longer than any of ours. */
static void
give_back(struct port *port)
{
	if (port->incoming_pool != NULL)
		rte_mempool_put_bulk(port->incoming_pool, (void **)port->incoming, port->incoming_count);
	else if (port->incoming_count > 0)
		rte_pktmbuf_free_bulk(port->incoming, port->incoming_count);
}

static void
port_close(struct port *port)
{
	rte_pktmbuf_free_bulk(port->incoming, port->incoming_count);
	if (port->started && (rte_eth_dev_stop(port->id) != 0 || rte_eth_dev_close(port->id) != 0))
		fprintf(stderr, "vcpe-tester: port %u did not close cleanly\n", port->id);
	free(port);
}

static struct port *
port_open(const struct port_options *options, uint8_t mac[MAC_BYTES])
{
	struct port *port = calloc(1, sizeof(*port));
	int status;

	if (port == NULL) {
		perror(options->device);
		return NULL;
	}
	port->tagged = options->tagged;

	const char *failed_step = attach(port, options, mac, &status);

	if (failed_step == NULL)
		return port;
	fprintf(stderr, "%s: cannot %s: %s\n", options->device, failed_step, rte_strerror(-status));
	port_close(port);
	return NULL;
}

/* Unlike rte_pktmbuf_alloc_bulk(), it reads no buffer: each is written once, as it is sent. */
static bool
port_lend(struct port *port, uint8_t **buffers, unsigned int count)
{
	if (rte_mempool_get_bulk(port->tx_pool, (void **)port->outgoing, count) != 0)
		return false;
	for (unsigned int i = 0; i < count; i++)
		buffers[i] = data_of(port->outgoing[i]);
	return true;
}

static unsigned int
port_send(struct port *port, uint16_t vlan, const uint32_t *lengths, unsigned int count)
{
	/* In software and into the headroom, so that every driver can. */
	const unsigned int tag_bytes = vlan != 0 ? VLAN_TAG_BYTES : 0;

	for (unsigned int i = 0; i < count; i++) {
		struct rte_mbuf *buffer = port->outgoing[i];

		buffer->pkt_len = buffer->data_len = (uint16_t)(lengths[i] + tag_bytes);
		buffer->data_off = (uint16_t)(RTE_PKTMBUF_HEADROOM - tag_bytes);
		buffer->ol_flags = 0;
	}
	for (unsigned int i = 0; tag_bytes > 0 && i < count; i++)
		push_vlan_tag(data_of(port->outgoing[i]), vlan);

	unsigned int sent = rte_eth_tx_burst(port->id, 0, port->outgoing, (uint16_t)count);

	if (sent < count)
		rte_mempool_put_bulk(port->tx_pool, (void **)port->outgoing + sent, count - sent);
	return sent;
}

/* Some drivers take the tag off themselves. */
static void
untag(struct rte_mbuf *buffer, struct received_frame *frame)
{
	uint8_t *data = rte_pktmbuf_mtod(buffer, uint8_t *);
	uint16_t tag = buffer->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED ? buffer->vlan_tci : 0;

	if (tag == 0 && frame->length >= ETH_HEADER_BYTES + VLAN_TAG_BYTES &&
	    load_be16(data + ETH_TYPE_OFFSET) == ETH_TYPE_VLAN) {
		tag = load_be16(data + ETH_HEADER_BYTES);
		frame->data = memmove(data + VLAN_TAG_BYTES, data, ETH_TYPE_OFFSET);
		frame->length -= VLAN_TAG_BYTES;
	}
	frame->vlan = tag & VLAN_ID_MASK;
}

static unsigned int
port_receive(struct port *port, struct received_frame frames[RECEIVE_BURST])
{
	give_back(port);

	unsigned int count = port->incoming_count = rte_eth_rx_burst(port->id, 0, port->incoming, RECEIVE_BURST);
	int64_t arrived_ns = count > 0 ? now_ns() : 0;
	struct rte_mempool *pool = count > 0 ? port->incoming[0]->pool : NULL;
	uintptr_t odd = 0;
	uint64_t flags = 0;

	for (unsigned int i = 0; i < count; i++) {
		const struct rte_mbuf *buffer = port->incoming[i];

		frames[i] = (struct received_frame){ rte_pktmbuf_mtod(buffer, uint8_t *), buffer->data_len, 0, arrived_ns };
		flags |= buffer->ol_flags;
		odd |= (buffer->nb_segs ^ 1u) | ((uintptr_t)buffer->pool ^ (uintptr_t)pool);
	}
	port->incoming_pool = odd ? NULL : pool;
	for (unsigned int i = 0; (port->tagged || flags & RTE_MBUF_F_RX_VLAN_STRIPPED) && i < count; i++)
		untag(port->incoming[i], &frames[i]);
	return count;
}

static bool
port_take_drops(struct port *port, uint64_t *drops)
{
	struct rte_eth_stats stats;
	int status = rte_eth_stats_get(port->id, &stats);

	if (status != 0) {
		fprintf(stderr, "vcpe-tester: cannot read the drops of port %u: %s\n", port->id, rte_strerror(-status));
		return false;
	}
	*drops = stats.imissed + stats.rx_nombuf - port->drops_told;
	port->drops_told += *drops;
	return true;
}

const struct backend dpdk_backend = {
	.name = "dpdk",
	.clock = "software timestamps at the driver (CLOCK_MONOTONIC)",
	.polled = true,
	.now_ns = now_ns,
	.start = start,
	.open = port_open,
	.lend = port_lend,
	.send = port_send,
	.receive = port_receive,
	.take_drops = port_take_drops,
	.close = port_close,
};
