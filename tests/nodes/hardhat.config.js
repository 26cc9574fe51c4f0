// One simulated network for each set of rules. Blocks come with transactions, or when a test asks.
const network = (chainId, more) => ({ type: "edr-simulated", chainId, ...more });

export default {
  networks: {
    hardhat: network(7771, { hardfork: "osaka" }),
    amsterdam: network(7772, { hardfork: "amsterdam" }),
    op: network(7773, { chainType: "op", hardfork: "isthmus" }),
  },
};
