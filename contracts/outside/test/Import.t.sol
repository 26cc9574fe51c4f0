// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "peaklog/AnchorRegistry.sol";
import {Blake3} from "peaklog/Blake3.sol";
import {Entries} from "peaklog/Entries.sol";
import {IAnchorRegistry, Inclusion} from "peaklog/IAnchorRegistry.sol";
import {Mmr} from "peaklog/Mmr.sol";

contract ImportTest {
    function test_blake3() external pure {
        assert(Blake3.hash("") == 0xaf1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262);
    }

    function test_aStampIsAnchoredAndProven() external {
        IAnchorRegistry registry = new AnchorRegistry();
        bytes32 logId = registry.createLog("origin", 0, address(this), address(this));
        (, bytes32 genesis) = registry.head(logId);
        bytes32 leaf = Entries.stampLeaf(Entries.SHA256, sha256("file"), "salt");
        bytes32 root = Mmr.node(genesis, leaf);

        bytes32[] memory hashes = new bytes32[](1);
        hashes[0] = leaf;
        registry.anchor(logId, 2, root, hashes);

        hashes[0] = genesis;
        Inclusion memory entry = Inclusion({index: 1, size: 2, path: hashes});
        assert(registry.stampTime(logId, Entries.SHA256, sha256("file"), "salt", entry) == block.timestamp);
        assert(this.isIncluded(leaf, root, entry));
    }

    function isIncluded(bytes32 leaf, bytes32 root, Inclusion calldata entry) external pure returns (bool) {
        return Mmr.isIncluded(leaf, entry.index, entry.size, root, entry.path);
    }
}
