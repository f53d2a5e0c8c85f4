/* Finding each endpoint's gateway, and being found by it. */
#include "arp.h"
#include "nd.h"
#include "trial.h"

/* The first port asks twice as often as the others, so that a switch's counters tell where its cable leads. */
#define RETRY_NS (25 * MILLISECOND)

static bool
send_arp(struct trial *trial, const struct endpoint *from, enum arp_operation operation, const struct station *target)
{
	uint8_t frame[ARP_FRAME_BYTES];

	arp_build(frame, &(struct arp_message){ operation, from->self, *target });
	return sender_send_one(trial, from, frame, sizeof(frame));
}

static bool
send_nd(struct trial *trial, const struct endpoint *from, bool asks, const struct station *target)
{
	uint8_t frame[ND_FRAME_BYTES];

	nd_build(frame, &(struct nd_message){ asks, from->self, *target });
	return sender_send_one(trial, from, frame, sizeof(frame));
}

/* If a reply cannot be sent, the router asks again. */
bool
gateways_see(struct trial *trial, struct endpoint *endpoint, const struct received_frame *frame)
{
	struct arp_message arp;
	struct nd_message nd;

	if (arp_parse(frame->data, frame->length, &arp)) {
		if (!endpoint->resolved && arp.sender.address == endpoint->gateway.address) {
			memcpy(endpoint->gateway.mac, arp.sender.mac, MAC_BYTES);
			endpoint->resolved = true;
		}
		if (arp.operation == ARP_REQUEST && arp.target.address == endpoint->self.address)
			(void)send_arp(trial, endpoint, ARP_REPLY, &arp.sender);
		return true;
	}
	if (!trial->config->ports[endpoint->port].has_ipv6 || !nd_parse(frame->data, frame->length, &nd))
		return false;
	if (!endpoint->resolved6 && memcmp(nd.sender.address6, endpoint->gateway6.address6, IP6_BYTES) == 0) {
		memcpy(endpoint->gateway6.mac, nd.sender.mac, MAC_BYTES);
		endpoint->resolved6 = true;
	}
	if (nd.asks && memcmp(nd.target.address6, endpoint->self.address6, IP6_BYTES) == 0)
		(void)send_nd(trial, endpoint, false, &nd.sender);
	return true;
}

static void
ask(struct trial *trial, struct endpoint *endpoint)
{
	if (!endpoint->resolved)
		endpoint->requests += send_arp(trial, endpoint, ARP_REQUEST, &endpoint->gateway);
	else if (!endpoint->resolved6)
		endpoint->requests += send_nd(trial, endpoint, true, &endpoint->gateway6);
}

bool
gateways_resolve(struct trial *trial)
{
	int64_t ask_ns = monotonic_ns(), deadline_ns = ask_ns + trial->config->resolve_ns;

	for (unsigned int turn = 0;;) {
		int64_t now_ns = monotonic_ns();
		bool resolved = true;

		receiver_poll(trial);
		for (unsigned int i = 0; i < trial->config->tenants * trial->config->port_count; i++) {
			struct endpoint *endpoint = &trial->endpoints[i];

			resolved &= endpoint->resolved && endpoint->resolved6;
			if (now_ns >= ask_ns && (endpoint->port == 0 || turn % 2 == 0))
				ask(trial, endpoint);
		}
		if (resolved || now_ns >= deadline_ns)
			return resolved;
		if (now_ns >= ask_ns) {
			ask_ns = now_ns + RETRY_NS;
			turn++;
		}
		trial_idle_until(trial, ask_ns);
	}
}
