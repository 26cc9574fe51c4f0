// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "peaklog/AnchorRegistry.sol";
import {Blake3} from "peaklog/Blake3.sol";
import {Entries} from "peaklog/Entries.sol";
import {IAnchorRegistry, Inclusion} from "peaklog/IAnchorRegistry.sol";
import {Via} from "peaklog/IProofs.sol";
import {Mmr} from "peaklog/Mmr.sol";
import {ProofsLib} from "peaklog/ProofsLib.sol";

contract ImportTest {
    using ProofsLib for IAnchorRegistry;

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

    function test_aBoundStampIsProvenThroughAHub() external {
        bytes32 leaf = Entries.stampLeaf(Entries.SHA256, sha256("file"), Entries.boundSalt("member", "nonce"));
        Inclusion memory entry = _afterGenesis("member");
        bytes32[] memory heads = new bytes32[](1);
        heads[0] = Entries.headLeaf("member", 0, 2, Mmr.node(entry.path[0], leaf));

        IAnchorRegistry registry = new AnchorRegistry();
        bytes32 hubLogId = registry.createLog("hub", 0, address(this), address(this));
        Via memory via = Via({hubLogId: hubLogId, origin: "member", generation: 0, head: _afterGenesis("hub")});
        registry.anchor(hubLogId, 2, Mmr.node(via.head.path[0], heads[0]), heads);

        bytes32 logId = ProofsLib.memberLogId(hubLogId, "member", 0);
        assert(this.timeVia(registry, logId, entry, via) == block.timestamp);
    }

    function timeVia(IAnchorRegistry registry, bytes32 logId, Inclusion calldata entry, Via calldata via)
        external
        view
        returns (uint64)
    {
        return registry.boundStampTimeVia(logId, Entries.SHA256, sha256("file"), "nonce", entry, via);
    }

    function isIncluded(bytes32 leaf, bytes32 root, Inclusion calldata entry) external pure returns (bool) {
        return Mmr.isIncluded(leaf, entry.index, entry.size, root, entry.path);
    }

    /// @dev The place of the second entry in a log of two.
    function _afterGenesis(bytes32 origin) private pure returns (Inclusion memory place) {
        place = Inclusion({index: 1, size: 2, path: new bytes32[](1)});
        place.path[0] = Entries.leaf(Entries.STATEMENT, origin);
    }
}
