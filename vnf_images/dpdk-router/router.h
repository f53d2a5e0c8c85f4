/* The router's state. One thread owns all of it. IPv4 addresses are in host order. */
#ifndef ROUTER_H
#define ROUTER_H

#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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
#define OWN_TTL 64

#define DROP_REASONS(X) \
	X(truncated) X(other_mac) X(not_ipv4) X(bad_arp) X(bad_header) X(bad_checksum) X(martian) \
	X(ttl_expired) X(no_route) X(no_neighbour) X(local_unsupported) X(tx_full) X(no_buffer) \
	X(bad_ndp) X(denied) X(no_flow) X(untrackable) X(flow_table_full) X(shaped) X(shaped_ef)

enum drop_reason {
#define X(name) DROP_##name,
	DROP_REASONS(X)
#undef X
	DROP_REASON_COUNT
};

enum idle { IDLE_SPIN, IDLE_NAP, IDLE_DOZE, IDLE_BLOCK };

/* The two ports of a firewall or a NAT. */
enum side { LAN, WAN };

/* Someone on a port's link. An IPv4 address is mapped into IPv6's. */
struct station {
	struct in6_addr address;
	uint32_t port;
};

struct port {
	uint32_t address;
	uint32_t mask;
	struct in6_addr address6;
	uint8_t length6; /* 0 for a port without IPv6 */
	struct shaper *shaper;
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
	struct station station;
	bool resolved;
	bool used; /* since it last answered */
	uint8_t unanswered;
	uint8_t held_count;
	struct rte_ether_addr mac;
	uint64_t review_at; /* timer cycles */
	struct rte_mbuf *held[HELD_FRAMES_MAX];
};

struct router {
	uint64_t hz; /* timer cycles in a second */
	struct rte_mempool *pool;
	uint16_t port_count;
	struct port ports[PORTS_MAX];
	bool special_endings[ENDINGS]; /* the last bits of the ports' own and broadcast addresses */

	struct rte_lpm *lpm;
	const struct next_hop *default_route; /* rte_lpm has no prefix of length 0 */
	uint32_t next_hop_count;
	struct next_hop next_hops[NEXT_HOPS_MAX];

	struct rte_lpm6 *lpm6; /* NULL until a port has an IPv6 address */
	const struct station *default_route6;
	uint32_t next_hop6_count;
	struct station next_hops6[NEXT_HOPS_MAX]; /* a connected network's has no address */

	struct rte_acl_ctx *rules; /* NULL if there are none */
	struct flows *flows; /* NULL unless it is a firewall or a NAT */
	bool is_firewall, is_nat;
	uint32_t flows_max, flow_idle_s;

	uint32_t shaper_room, shaper_backlog; /* frames, of all ports together */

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

static inline struct rte_mbuf *
new_frame(struct router *router)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(router->pool);

	router->drops[DROP_no_buffer] += frame == NULL;
	return frame;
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

static inline struct ip6_hdr *
ipv6_of(struct rte_mbuf *frame)
{
	return (struct ip6_hdr *)(ether_of(frame) + 1);
}

/* A sum of 16-bit words, as an Internet checksum holds it. */
static inline uint16_t
fold(uint32_t sum)
{
	sum = (sum & 0xffff) + (sum >> 16);
	return sum + (sum >> 16);
}

static inline bool
is_whole(const struct rte_mbuf *frame)
{
	return frame->data_len >= sizeof(struct rte_ether_hdr) && frame->nb_segs == 1;
}

static inline bool
ether_is_for(const struct port *port, struct rte_mbuf *frame, rte_be16_t type)
{
	return is_whole(frame) && memcmp(&ether_of(frame)->dst_addr, &port->mac, sizeof(port->mac)) == 0 &&
	       ether_of(frame)->ether_type == type;
}

static inline struct station
ipv4_station(uint16_t port, uint32_t address)
{
	return (struct station){ { .s6_addr32 = { 0, 0, RTE_BE32(0xffff), rte_cpu_to_be_32(address) } }, port };
}

static inline bool
is_same_station(const struct station *one, const struct station *other)
{
	return one->port == other->port && IN6_ARE_ADDR_EQUAL(&one->address, &other->address);
}

static inline bool
is_on_link(const struct port *port, uint32_t address)
{
	return ((address ^ port->address) & port->mask) == 0;
}

/*
 * A function that takes a frame owns it. Those that return bool print why they fail.
 * Those that return text say why they refuse, and otherwise return NULL.
 */

/* ports.c */
bool ports_start(struct router *router);
void ports_stop(struct router *router);
void port_send(struct router *router, uint16_t port, struct rte_ether_addr to, struct rte_mbuf **frames,
	       uint16_t count);
void port_queue(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count);
void ports_flush(struct router *router);
unsigned int ports_poll(struct router *router);

/* clock.c */
uint64_t clock_measure_hz(void);

/* idle.c */
bool idle_init(struct router *router);
void idle_wait(struct router *router);

/* config.c */
bool config_load(struct router *router, const char *path);

/* routes.c */
bool routes_init(struct router *router);
const char *route_add(struct router *router, uint32_t network, uint8_t length, struct next_hop hop);
const struct next_hop *route_find(const struct router *router, uint32_t destination);

/* routes6.c */
const char *route6_add(struct router *router, const struct in6_addr *network, uint8_t length, struct station hop);
const struct station *route6_find(const struct router *router, const struct in6_addr *destination);
struct in6_addr network6_of(struct in6_addr address, uint8_t length);
bool is_on_link6(const struct port *port, const struct in6_addr *address);

/* ethernet.c */
void ether_input(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count);

/* neighbours.c */
bool neighbours_init(struct router *router);
void neighbour_learn(struct router *router, struct station station, struct rte_ether_addr mac, bool even_if_new);
void neighbour_output(struct router *router, struct station to, struct rte_mbuf **frames, uint16_t count);
void neighbours_tick(struct router *router, uint64_t now);

/* arp.c */
void arp_ask(struct router *router, uint16_t port, uint32_t address);
void arp_input(struct router *router, uint16_t port, struct rte_mbuf *frame);

/* ndp.c */
void ndp_ask(struct router *router, const struct station *station);
void ndp_input(struct router *router, uint16_t port, struct rte_mbuf *frame);

/* ipv4.c */
/* Only reads. How many frames in a row go to the neighbour that the first does; 0 if that is for ipv4_input(). */
uint16_t ipv4_route(const struct router *router, struct rte_mbuf **frames, uint16_t count, struct next_hop *to);
/* Sound, and no ping of the router itself. */
bool ipv4_needs_flow(const struct router *router, struct rte_mbuf *frame);
void ipv4_forward(struct router *router, uint16_t port, struct next_hop to, struct rte_mbuf **frames, uint16_t count);
void ipv4_input(struct router *router, uint16_t port, struct rte_mbuf *frame);
void ipv4_originate(struct router *router, struct rte_mbuf *frame, uint32_t source,
		    uint32_t destination, uint16_t icmp_bytes);

/* ipv6.c */
/* Sound, and neither multicast nor ICMP for the router itself. */
bool ipv6_needs_flow(const struct router *router, struct rte_mbuf *frame);
void ipv6_input(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count);
void ipv6_originate(struct router *router, struct rte_mbuf *frame);

/* icmp6.c */
/* Puts the headers before the message that the frame holds, and a checksum into it. */
void icmp6_wrap(struct rte_mbuf *frame, struct in6_addr source, struct in6_addr destination, uint16_t bytes,
		uint8_t hop_limit);
void icmp6_input(struct router *router, uint16_t port, struct rte_mbuf *frame);
/* Only reads the offending frame; the caller still owns it. */
void icmp6_report(struct router *router, uint16_t port, struct rte_mbuf *offender, uint8_t type);

/* icmp.c */
bool icmp_is_echo_request(struct rte_ipv4_hdr *ip);
void icmp_input(struct router *router, struct rte_mbuf *frame);
/* Only reads the offending frame; the caller still owns it. */
void icmp_report(struct router *router, uint16_t port, struct rte_mbuf *offender, uint8_t type);
void icmp_tick(struct router *router);

/* shaper.c */
const char *shaper_add(struct router *router, uint16_t port, uint64_t rate_bps, uint16_t queue_frames);
void shaper_send(struct router *router, uint16_t port, struct rte_ether_addr to, struct rte_mbuf **frames,
		 uint16_t count);
void shaper_release(struct router *router, uint16_t port);

/* counters.c */
bool counters_save(const struct router *router, const char *path);

#endif
