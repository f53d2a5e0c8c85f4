/* The router's state. One thread owns all of it. Addresses are in host order. */
#ifndef ROUTER_H
#define ROUTER_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>
#include <rte_hash.h>
#include <rte_ip.h>
#include <rte_lpm.h>
#include <rte_mbuf.h>

#define PORTS_MAX 8
#define BURST 32
#define ENDINGS 4096 /* more than a byte's, since so many addresses end in .1 */
#define ROUTES_MAX 65536
#define NEXT_HOPS_MAX 256
#define NEIGHBOURS_MAX 1024
#define HELD_FRAMES_MAX 4

#define DROP_REASONS(X) \
	X(truncated) X(other_mac) X(not_ipv4) X(bad_arp) X(bad_header) X(bad_checksum) X(martian) \
	X(ttl_expired) X(no_route) X(no_neighbour) X(local_unsupported) X(tx_full) X(no_buffer)

enum drop_reason {
#define X(name) DROP_##name,
	DROP_REASONS(X)
#undef X
	DROP_REASON_COUNT
};

enum idle { IDLE_SPIN, IDLE_NAP, IDLE_DOZE, IDLE_BLOCK };

struct port {
	uint32_t address;
	uint32_t mask;
	struct rte_ether_addr mac;
	uint64_t received;
	uint64_t sent;
	uint16_t queued;
	struct rte_mbuf *queue[BURST];
};

struct next_hop {
	uint32_t gateway; /* 0 for a connected network */
	uint16_t port;
};

struct neighbour {
	uint32_t address;
	uint16_t port;
	bool resolved;
	bool used; /* since it last answered */
	uint8_t unanswered;
	uint8_t held_count;
	struct rte_ether_addr mac;
	uint64_t review_at; /* timer cycles */
	struct rte_mbuf *held[HELD_FRAMES_MAX];
};

struct router {
	struct rte_mempool *pool;
	uint16_t port_count;
	struct port ports[PORTS_MAX];
	bool special_endings[ENDINGS]; /* the last bits of the ports' own and broadcast addresses */

	struct rte_lpm *lpm;
	const struct next_hop *default_route; /* rte_lpm has no prefix of length 0 */
	uint32_t next_hop_count;
	struct next_hop next_hops[NEXT_HOPS_MAX];

	struct rte_hash *neighbour_index;
	struct neighbour neighbours[NEIGHBOURS_MAX];
	struct neighbour *last_found; /* most bursts go to the same one */
	uint32_t held_total;

	uint32_t icmp_error_budget;

	enum idle idle;
	int interrupts; /* an epoll descriptor */
	long nap_ns;
	long sleeps; /* as the kernel last counted them */
	uint64_t frames_seen, doze_at; /* timer cycles */

	uint64_t forwarded;
	uint64_t echo_replies;
	uint64_t icmp_errors;
	uint64_t drops[DROP_REASON_COUNT];
};

static inline void
drop(struct router *router, struct rte_mbuf *frame, enum drop_reason reason)
{
	router->drops[reason]++;
	rte_pktmbuf_free(frame);
}

static inline struct rte_ether_hdr *
ether_of(struct rte_mbuf *frame)
{
	return rte_pktmbuf_mtod(frame, struct rte_ether_hdr *);
}

static inline struct rte_ipv4_hdr *
ipv4_of(struct rte_mbuf *frame)
{
	return (struct rte_ipv4_hdr *)(ether_of(frame) + 1);
}

static inline bool
is_on_link(const struct port *port, uint32_t address)
{
	return ((address ^ port->address) & port->mask) == 0;
}

/* A function that takes a frame owns it. Those that return bool print why they fail. */

/* ports.c */
bool ports_start(struct router *router);
void ports_stop(struct router *router);
void port_send(struct router *router, uint16_t port, struct rte_ether_addr to, struct rte_mbuf **frames,
	       uint16_t count);
void ports_flush(struct router *router);
unsigned int ports_poll(struct router *router);

/* idle.c */
bool idle_init(struct router *router);
void idle_wait(struct router *router);

/* config.c */
bool config_load(struct router *router, const char *path);

/* routes.c */
bool routes_init(struct router *router);
const char *route_add(struct router *router, uint32_t network, uint8_t length, struct next_hop hop);
const struct next_hop *route_find(const struct router *router, uint32_t destination);

/* ethernet.c */
void ether_input(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count);

/* arp.c */
bool arp_init(struct router *router);
void arp_input(struct router *router, uint16_t port, struct rte_mbuf *frame);
void arp_output(struct router *router, struct next_hop to, struct rte_mbuf **frames, uint16_t count);
void arp_tick(struct router *router, uint64_t now);

/* ipv4.c */
/* Only reads, and gives the neighbour to send to. That is 0 for a frame that is for ipv4_input() instead. */
struct next_hop ipv4_route(const struct router *router, struct rte_mbuf *frame);
void ipv4_forward(struct router *router, struct next_hop to, struct rte_mbuf **frames, uint16_t count);
void ipv4_input(struct router *router, uint16_t port, struct rte_mbuf *frame);
void ipv4_originate(struct router *router, struct rte_mbuf *frame, uint32_t source,
		    uint32_t destination, uint16_t icmp_bytes);

/* icmp.c */
enum icmp_error { ICMP_NET_UNREACHABLE = 3, ICMP_TIME_EXCEEDED = 11 };
void icmp_input(struct router *router, struct rte_mbuf *frame);
/* Only reads the offending frame; the caller still owns it. */
void icmp_report(struct router *router, uint16_t port, struct rte_mbuf *offender, enum icmp_error type);
void icmp_tick(struct router *router);

/* counters.c */
bool counters_save(const struct router *router, const char *path);

#endif
