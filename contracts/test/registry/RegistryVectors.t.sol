// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "../../src/AnchorRegistry.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Tree} from "../support/Tree.sol";
import {vectorFile} from "../support/Vectors.sol";
import {vm} from "../support/Vm.sol";

/// @notice The format's known log, anchored on the chain and at the address that its vectors name.
contract RegistryVectorsTest {
    /// @dev From `event.peak.json`. They hash more than one BLAKE3 block, so they are not computed here.
    bytes32 private constant EVENT_LEAF = 0x7872148c3e97e57ca007070431704bf61ee84310909535df62a2ab9b1535b4b3;
    bytes32 private constant CAPSULE_HASH = 0x5b0bea30d2552a4256a706ddd074c11a56c6cef742e301110edaf467c3e6bdc0;

    IAnchorRegistry private registry;
    bytes32 private logId;
    bytes32 private firstHead;
    uint64 private size;
    uint64 private time;

    function setUp() external {
        string memory json = vectorFile("peaklog-v1.json");
        registry = IAnchorRegistry(vm.parseJsonAddress(json, ".registry.registry"));
        size = vm.parseJsonUint(json, ".registry.size");
        time = vm.parseJsonUint(json, ".registry.time");
        vm.etch(address(registry), type(AnchorRegistry).runtimeCode);
        vm.chainId(vm.parseJsonUint(json, ".registry.chain_id"));
        vm.warp(time);

        bytes32 origin = vm.parseJsonBytes32(json, ".origin");
        uint64 generation = vm.parseJsonUint(json, ".registry.generation");
        vm.prank(vm.parseJsonAddress(json, ".registry.creator"));
        logId = registry.createLog(origin, generation, address(this), address(this));
        (, firstHead) = registry.head(logId);

        Tree memory tree;
        tree.first = vm.parseJsonBytes32Array(json, ".log_leaves");
        registry.anchor(logId, size, vm.parseJsonBytes32(json, ".registry.root"), tree.consistency(1, size));
    }

    function test_logIdFirstHeadAndStorageSlot() external view {
        string memory json = vectorFile("peaklog-v1.json");
        vm.assertEq(logId, vm.parseJsonBytes32(json, ".registry.log_id"));
        vm.assertEq(firstHead, vm.parseJsonBytes32(json, ".registry.first_head"));
        bytes32 stored = vm.load(address(registry), vm.parseJsonBytes32(json, ".registry.slot"));
        vm.assertEq(stored, vm.parseJsonBytes32(json, ".registry.value"));
    }

    function test_stampReceipts() external view {
        vm.assertEq(_stampTime("peaklog-v1/stamp-blake3.peak.json", 1), time);
        vm.assertEq(_stampTime("peaklog-v1/stamp-sha256.peak.json", 2), time);
        vm.assertEq(_stampTime("peaklog-v1/stamp-keccak256.peak.json", 3), time);
        vm.assertEq(_stampTime("peaklog-v1/stamp-json.peak.json", 4), time);
        vm.assertEq(_stampTime("peaklog-v1/stamp-after-rotation.peak.json", 1), time);
    }

    function test_aMovedStampIsRefused() external {
        string memory receipt = vectorFile("peaklog-v1/stamp-moved.peak.json");
        (bool accepted,) = address(registry).call(_stampCall(receipt, 1));
        vm.assertFalse(accepted);
    }

    function test_eventReceipt() external view {
        string memory receipt = vectorFile("peaklog-v1/event.peak.json");
        Inclusion memory inRun =
            Inclusion({index: 1, size: 3, path: vm.parseJsonBytes32Array(receipt, ".subject.path")});
        vm.assertEq(registry.eventTime(logId, EVENT_LEAF, inRun, CAPSULE_HASH, _entry(receipt)), time);
    }

    function _stampTime(string memory name, uint8 kind) private view returns (uint64) {
        (bool accepted, bytes memory answer) = address(registry).staticcall(_stampCall(vectorFile(name), kind));
        vm.assertTrue(accepted);
        return abi.decode(answer, (uint64));
    }

    function _stampCall(string memory receipt, uint8 kind) private view returns (bytes memory) {
        bytes32 digest = vm.parseJsonBytes32(receipt, ".subject.digest");
        bytes32 salt = vm.parseJsonBytes32(receipt, ".subject.salt");
        return abi.encodeCall(IAnchorRegistry.stampTime, (logId, kind, digest, salt, _entry(receipt)));
    }

    function _entry(string memory receipt) private view returns (Inclusion memory) {
        bytes32[] memory path = vm.parseJsonBytes32Array(receipt, ".checkpoint.path");
        return Inclusion({index: vm.parseJsonUint(receipt, ".index"), size: size, path: path});
    }
}
