// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "../../src/IProofs.sol";
import {Proofs} from "../../src/Proofs.sol";
import {PlainProofs} from "../support/PlainProofs.sol";
import {releasedRegistry} from "../support/Released.sol";
import {Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";

/// @notice `Proofs` against its plain twin. An honest call must give the anchor's time in both. With a bit
/// of its calldata changed, both must refuse it, and for the same reason.
contract TwinTest {
    /// @dev Any two numbers. `_position` makes an index and a size of them.
    struct Position {
        uint64 index;
        uint64 size;
    }

    struct Case {
        bytes32 origin;
        uint64 generation;
        uint8 kind;
        bytes32 digest;
        bytes32 nonce;
        Position inRun;
        Position inMember;
        Position inHub;
    }

    bytes32 private constant HUB_ORIGIN = keccak256("hub");
    uint64 private constant TIME = 1_800_000_000;
    IAnchorRegistry private registry;
    IProofs private proofs;
    IProofs private twin;

    function setUp() external {
        vm.warp(TIME);
        registry = releasedRegistry();
        proofs = new Proofs();
        twin = new PlainProofs(registry);
    }

    /// forge-config: default.fuzz.runs = 64
    function testFuzz_treesOfAnySize(Case memory given, uint8 which, uint256 bit) external {
        bytes memory data = _honestCall(given, which % 4);
        _bothAccept(data);
        _bothRefuse(data, bit % (8 * (data.length - 4)));
    }

    /// @dev A word's lowest bit keeps it a valid value of its type, so the change reaches the checks.
    function test_everyWordOfEveryCallCounts() external {
        Case memory given;
        given.inRun = Position({index: 1, size: 3});
        given.inMember = Position({index: 2, size: 5});
        given.inHub = Position({index: 4, size: 6});
        for (uint8 which = 0; which < 4; ++which) {
            given.generation = which;
            bytes memory data = _honestCall(given, which);
            _bothAccept(data);
            for (uint256 word = 0; word < data.length / 32; ++word) {
                _bothRefuse(data, 256 * word + 255);
            }
        }
    }

    function _bothAccept(bytes memory data) private view {
        IProofs[2] memory both = [proofs, twin];
        for (uint256 i = 0; i < both.length; ++i) {
            (bool accepted, bytes memory answer) = address(both[i]).staticcall(data);
            vm.assertTrue(accepted);
            vm.assertEq(answer, abi.encode(TIME));
        }
    }

    /// @param bit Counted from the highest bit of the first argument.
    function _bothRefuse(bytes memory honest, uint256 bit) private view {
        bytes memory data = bytes.concat(honest);
        data[4 + bit / 8] ^= bytes1(0x80) >> (bit % 8);
        (bool accepted, bytes memory reason) = address(proofs).staticcall(data);
        (bool twinAccepted, bytes memory twinReason) = address(twin).staticcall(data);
        vm.assertFalse(accepted);
        vm.assertFalse(twinAccepted);
        // Calldata that cannot be decoded gives no reason, and the two may come upon it at different steps.
        if (reason.length != 0 && twinReason.length != 0) vm.assertEq(reason, twinReason);
    }

    /// @dev Anchors a record, and gives the call of one of the four functions that proves it.
    function _honestCall(Case memory given, uint8 which) private returns (bytes memory) {
        given.kind = 1 + given.kind % 4;
        if (which == 0) return _directCall(given);
        if (which == 1) return _eventCall(given);
        bytes32 salt = Entries.boundSalt(given.origin, given.nonce);
        (bytes32 logId, Inclusion memory entry, Via memory via) =
            _throughHub(given, Entries.stampLeaf(given.kind, given.digest, salt));
        if (which == 2) {
            return abi.encodeCall(IProofs.stampTimeVia, (logId, given.kind, given.digest, salt, entry, via));
        }
        return abi.encodeCall(IProofs.boundStampTimeVia, (logId, given.kind, given.digest, given.nonce, entry, via));
    }

    function _directCall(Case memory given) private returns (bytes memory) {
        bytes32 leaf = Entries.stampLeaf(given.kind, given.digest, Entries.boundSalt(given.origin, given.nonce));
        (Tree memory tree, Inclusion memory entry) = _log(given.origin, leaf, given.inMember);
        bytes32 logId = _anchor(given.origin, given.generation, tree, entry.size);
        Direct memory direct = Direct({creator: address(this), origin: given.origin, generation: given.generation});
        return abi.encodeCall(IProofs.boundStampTime, (logId, given.kind, given.digest, given.nonce, entry, direct));
    }

    /// @dev The digest gives the event's leaf, and the nonce serves as the capsule's hash.
    function _eventCall(Case memory given) private returns (bytes memory) {
        bytes32 eventLeaf = sha256(abi.encode(given.digest));
        (Tree memory run, Inclusion memory inRun) = _log(given.origin, eventLeaf, given.inRun);
        bytes32 capsule = Entries.capsuleLeaf(inRun.size, run.root(inRun.size), given.nonce);
        (bytes32 logId, Inclusion memory entry, Via memory via) = _throughHub(given, capsule);
        return abi.encodeCall(IProofs.eventTimeVia, (logId, eventLeaf, inRun, given.nonce, entry, via));
    }

    function _throughHub(Case memory given, bytes32 leaf)
        private
        returns (bytes32 logId, Inclusion memory entry, Via memory via)
    {
        Tree memory member;
        (member, entry) = _log(given.origin, leaf, given.inMember);
        bytes32 head = Entries.headLeaf(given.origin, given.generation, entry.size, member.root(entry.size));
        Tree memory hub;
        (hub, via.head) = _log(HUB_ORIGIN, head, given.inHub);
        via.hubLogId = _anchor(HUB_ORIGIN, given.generation, hub, via.head.size);
        via.origin = given.origin;
        via.generation = given.generation;
        logId = keccak256(abi.encode(via.hubLogId, via.origin, via.generation));
    }

    function _anchor(bytes32 origin, uint64 generation, Tree memory tree, uint64 size) private returns (bytes32 logId) {
        logId = registry.createLog(origin, generation, address(this), address(this));
        registry.anchor(logId, size, tree.root(size), tree.consistency(1, size));
    }

    /// @dev A tree that starts with the genesis of `origin` and holds `leaf`, and that leaf's place.
    function _log(bytes32 origin, bytes32 leaf, Position memory given)
        private
        pure
        returns (Tree memory tree, Inclusion memory place)
    {
        (place.index, place.size) = _position(given);
        tree = Tree({first: new bytes32[](1), markedIndex: place.index, marked: leaf});
        tree.first[0] = Entries.leaf(Entries.STATEMENT, origin);
        place.path = tree.path(place.index, place.size);
    }

    /// @dev A size of at least 2, and an index in it that is not the genesis's.
    function _position(Position memory given) private pure returns (uint64 index, uint64 size) {
        size = given.size < 2 ? 2 : given.size;
        index = 1 + given.index % (size - 1);
    }
}
