/* What the firewall and the NAT share: only the LAN opens a flow, and the WAN may only answer on one. */
#ifndef FLOWS_H
#define FLOWS_H

#include "router.h"

#define FLOWS_MAX (1 << 20)
#define RULES_MAX 10000

enum family { IPV4, IPV6 };
enum end { SOURCE, DESTINATION };

/* A flow as its frames arrive on one side, in network order. A ping's id is the port of its LAN end. */
struct tuple {
	uint8_t family, side, protocol, zero;
	rte_be16_t ports[2];
	union {
		rte_be32_t addresses[2];
		struct in6_addr addresses6[2];
	};
};

struct packet {
	struct tuple tuple; /* of an ICMP error: the flow that it is about */
	uint8_t *transport;
	uint8_t *quoted; /* an ICMP error's copy of an IP header, or NULL */
	uint16_t transport_bytes;
	uint8_t tcp_flags; /* SYN, ACK, FIN and RST */
};

enum phase { PHASE_FREE, PHASE_OPENING, PHASE_ANSWERED, PHASE_ESTABLISHED, PHASE_CLOSING };

struct flow {
	uint64_t expires_at; /* timer cycles */
	rte_be16_t public_port;
	uint8_t phase; /* only TCP gets beyond opening */
	struct tuple from_lan;
};

struct flows {
	struct rte_hash *index[2]; /* for each family; a flow is in it once for each side */
	struct flow *all;
	uint32_t *freed;
	uint32_t count, ever_used, swept;
	uint16_t next_port;
	uint64_t now, sweep_at, idle, idle_established; /* timer cycles */
};

/* packet.c */
/* Of a frame whose IP header is sound. Returns why it must be dropped, or DROP_REASON_COUNT. */
enum drop_reason packet_read(struct packet *packet, struct rte_mbuf *frame, enum side side, enum family family);
struct tuple tuple_reversed(const struct tuple *tuple);

/* flows.c */
const char *flows_init(struct router *router);
/* NULL if there is no room for it, or no port. */
struct flow *flow_add(struct router *router, const struct tuple *from_lan);
/* Sets the clock and removes a few expired flows. True until all have been looked at. */
bool flows_advance(struct router *router, uint64_t now);

/* filter.c */
/* Drops what may not pass and translates the rest, which it moves to the front. Returns how many are left. */
uint16_t filter_frames(struct router *router, enum side side, enum family family, struct rte_mbuf **frames,
		       uint16_t count);

/* rules.c */
struct rule {
	enum family family;
	uint8_t protocol, length;
	struct in6_addr network; /* an IPv4 one lies in the first word */
	uint16_t first_port, last_port;
};

const char *rule_add(struct router *router, const struct rule *rule);
const char *rules_build(struct router *router);
bool rules_deny(const struct router *router, const struct tuple *tuple);

/* nat.c */
void nat_translate(const struct router *router, const struct flow *flow, const struct packet *packet,
		   struct rte_ipv4_hdr *ip);

#endif
