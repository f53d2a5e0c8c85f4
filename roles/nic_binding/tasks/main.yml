---
- name: Bind the cards
  vcpe.lab.bind:
    cards: "{{ nic_binding_cards }}"
