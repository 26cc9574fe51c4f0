// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "../../src/IProofs.sol";
import {Proofs} from "../../src/Proofs.sol";
import {ProofsLib} from "../../src/ProofsLib.sol";
import {releasedRegistry} from "../support/Released.sol";
import {Prover, Tree} from "../support/Tree.sol";
import {vectorFile} from "../support/Vectors.sol";
import {vm} from "../support/Vm.sol";

/// @notice The format's known hub, anchored on the chain and at the address that its vectors name.
contract HubVectorsTest {
    /// @dev From `event-via.peak.json`. They hash more than one BLAKE3 block, so they are not computed here.
    bytes32 private constant EVENT_LEAF = 0x5e96c470453ab81c8cd8db08113470a2beebfb754fbba0dc20688fd32f99a53f;
    bytes32 private constant CAPSULE_HASH = 0x2e66eebd5a291e63c52862ba75e005b21d4dfb526969aa19c707b6097f6d328e;

    IAnchorRegistry private registry;
    Proofs private proofs;
    address private creator;
    bytes32 private hubOrigin;
    bytes32 private hubLogId;
    bytes32 private origin;
    bytes32 private logId;
    uint64 private time;

    function setUp() external {
        string memory json = vectorFile("peaklog-hub.json");
        string memory receipt = _file("stamp-via.peak.json");
        registry = releasedRegistry();
        proofs = new Proofs();
        creator = vm.parseJsonAddress(json, ".log_ids.creator");
        hubOrigin = vm.parseJsonBytes32(receipt, ".via[0].hub");
        origin = vm.parseJsonBytes32(json, ".files['stamp-via.peak.json'].origin");
        logId = vm.parseJsonBytes32(json, ".log_ids.member");
        time = vm.parseJsonUint(receipt, ".via[0].anchor.time");
        vm.chainId(vm.parseJsonUint(json, ".log_ids.chain_id"));
        vm.warp(time);

        Tree memory hub;
        hub.first = vm.parseJsonBytes32Array(json, ".hub_leaves");
        hubLogId = _create(hubOrigin);
        registry.anchor(hubLogId, 4, vm.parseJsonBytes32(receipt, ".via[0].anchor.root"), hub.consistency(1, 4));
    }

    function test_logIds() external view {
        string memory json = vectorFile("peaklog-hub.json");
        vm.assertEq(address(proofs.REGISTRY()), vm.parseJsonAddress(json, ".log_ids.registry"));
        vm.assertEq(hubLogId, vm.parseJsonBytes32(json, ".log_ids.hub"));
        vm.assertEq(ProofsLib.directLogId(registry, creator, hubOrigin, 0), hubLogId);
        vm.assertEq(ProofsLib.memberLogId(hubLogId, origin, 0), logId);
        vm.assertEq(
            ProofsLib.memberLogId(hubLogId, origin, 1), vm.parseJsonBytes32(json, ".log_ids.member_generation_1")
        );
    }

    function test_headLeaves() external view {
        bytes32[] memory leaves = vm.parseJsonBytes32Array(vectorFile("peaklog-hub.json"), ".hub_leaves");
        string[] memory lines = vm.split(_file("hub.peaklog.jsonl"), "\n");
        vm.assertEq(leaves.length, 4);
        for (uint256 i = 1; i < leaves.length; ++i) {
            // The first line names the format.
            string memory head = lines[i + 1];
            bytes32 leaf = Entries.headLeaf(
                vm.parseJsonBytes32(head, ".origin"),
                vm.parseJsonUint(head, ".generation"),
                vm.parseJsonUint(head, ".size"),
                vm.parseJsonBytes32(head, ".root")
            );
            vm.assertEq(leaf, leaves[i]);
        }
    }

    function test_stampReceipt() external view {
        string memory receipt = _file("stamp-via.peak.json");
        bytes32 digest = vm.parseJsonBytes32(receipt, ".subject.digest");
        bytes32 salt = vm.parseJsonBytes32(receipt, ".subject.salt");
        vm.assertEq(Entries.boundSalt(origin, vm.parseJsonBytes32(receipt, ".subject.nonce")), salt);
        vm.assertEq(proofs.stampTimeVia(logId, Entries.BLAKE3, digest, salt, _entry(receipt), _via(receipt)), time);
        vm.assertEq(this.boundTimeVia(receipt), time);
    }

    function test_eventReceipt() external view {
        string memory receipt = _file("event-via.peak.json");
        Inclusion memory inRun =
            Inclusion({index: 1, size: 2, path: vm.parseJsonBytes32Array(receipt, ".subject.path")});
        vm.assertEq(proofs.eventTimeVia(logId, EVENT_LEAF, inRun, CAPSULE_HASH, _entry(receipt), _via(receipt)), time);
    }

    function test_invalidReceiptsAreRefused() external {
        string[3] memory names =
            ["via-other-generation.peak.json", "via-other-head.peak.json", "via-other-entry.peak.json"];
        for (uint256 i = 0; i < names.length; ++i) {
            string memory receipt = _file(names[i]);
            vm.expectPartialRevert(IProofs.NotAnchored.selector);
            this.boundTimeVia(receipt);
        }
    }

    /// @dev The member anchors its five entries itself. Entry 1 is the bound stamp, and entry 4 the other.
    function test_ofTwoStampsInOneLogOnlyTheBoundOneHasABoundTime() external {
        string memory bound = _file("stamp-via.peak.json");
        string memory unbound = _file("stamp-not-bound.peak.json");
        Inclusion memory boundEntry =
            Inclusion({index: 1, size: 5, path: Prover.plus(_entry(bound).path, _stampLeaf(unbound))});
        Inclusion memory unboundEntry =
            Inclusion({index: 4, size: 5, path: vm.parseJsonBytes32Array(unbound, ".checkpoint.path")});

        // The proof from size 1 is the path of the genesis, whose first sibling is entry 1.
        bytes32[] memory consistency = Prover.plus(_entry(bound).path, _stampLeaf(unbound));
        consistency[0] = _stampLeaf(bound);
        logId = _create(origin);
        registry.anchor(logId, 5, Prover.node(unboundEntry.path[0], _stampLeaf(unbound)), consistency);

        vm.assertEq(this.boundTime(bound, boundEntry), time);
        bytes32 digest = vm.parseJsonBytes32(unbound, ".subject.digest");
        bytes32 salt = vm.parseJsonBytes32(unbound, ".subject.salt");
        vm.assertEq(registry.stampTime(logId, Entries.BLAKE3, digest, salt, unboundEntry), time);
        vm.expectPartialRevert(IProofs.NotAnchored.selector);
        this.boundTime(unbound, unboundEntry);
    }

    function boundTime(string memory receipt, Inclusion memory entry) external view returns (uint64) {
        bytes32 digest = vm.parseJsonBytes32(receipt, ".subject.digest");
        bytes32 nonce = vm.parseJsonBytes32(receipt, ".subject.nonce");
        Direct memory direct = Direct({creator: creator, origin: origin, generation: 0});
        return proofs.boundStampTime(logId, Entries.BLAKE3, digest, nonce, entry, direct);
    }

    /// @dev Asks under the log id that the receipt itself leads to, so that only its paths can fail.
    function boundTimeVia(string memory receipt) external view returns (uint64) {
        bytes32 digest = vm.parseJsonBytes32(receipt, ".subject.digest");
        bytes32 nonce = vm.parseJsonBytes32(receipt, ".subject.nonce");
        Via memory via = _via(receipt);
        bytes32 claimed = ProofsLib.memberLogId(via.hubLogId, via.origin, via.generation);
        return proofs.boundStampTimeVia(claimed, Entries.BLAKE3, digest, nonce, _entry(receipt), via);
    }

    function _create(bytes32 ofOrigin) private returns (bytes32) {
        vm.prank(creator);
        return registry.createLog(ofOrigin, 0, address(this), address(this));
    }

    function _entry(string memory receipt) private pure returns (Inclusion memory entry) {
        entry.index = vm.parseJsonUint(receipt, ".index");
        entry.size = vm.parseJsonUint(receipt, ".via[0].size");
        entry.path = vm.parseJsonBytes32Array(receipt, ".via[0].path");
    }

    function _via(string memory receipt) private view returns (Via memory via) {
        via.hubLogId = hubLogId;
        via.origin = origin;
        via.generation = vm.parseJsonUint(receipt, ".via[0].generation");
        via.head.index = vm.parseJsonUint(receipt, ".via[0].index");
        via.head.size = vm.parseJsonUint(receipt, ".via[0].anchor.size");
        via.head.path = vm.parseJsonBytes32Array(receipt, ".via[0].anchor.path");
    }

    function _stampLeaf(string memory receipt) private pure returns (bytes32) {
        bytes32 digest = vm.parseJsonBytes32(receipt, ".subject.digest");
        return Entries.stampLeaf(Entries.BLAKE3, digest, vm.parseJsonBytes32(receipt, ".subject.salt"));
    }

    function _file(string memory name) private view returns (string memory) {
        return vectorFile(string.concat("peaklog-hub/", name));
    }
}
