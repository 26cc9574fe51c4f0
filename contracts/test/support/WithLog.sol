// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "../../src/AnchorRegistry.sol";
import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Prover, Tree} from "./Tree.sol";
import {vm} from "./Vm.sol";

/// @notice A registry with one log that has no anchor yet. The log holds a stamp at `STAMP_INDEX`.
abstract contract WithLog {
    bytes32 internal constant ORIGIN = keccak256("origin");
    bytes32 internal constant DIGEST = keccak256("file");
    bytes32 internal constant SALT = keccak256("salt");
    uint64 internal constant STAMP_INDEX = 2;
    uint64 internal constant START = 1_800_000_000;
    address internal constant OWNER = address(0xA1);
    address internal constant WRITER = address(0xA2);
    address internal constant STRANGER = address(0xA3);

    IAnchorRegistry internal registry;
    bytes32 internal logId;
    Tree internal tree;

    function setUp() public virtual {
        vm.warp(START);
        registry = deployRegistry();
        logId = registry.createLog(ORIGIN, 0, OWNER, WRITER);
        tree = Prover.distinct(8);
        tree.first[0] = Entries.leaf(Entries.STATEMENT, ORIGIN);
        tree.first[STAMP_INDEX] = Entries.stampLeaf(Entries.BLAKE3, DIGEST, SALT);
    }

    function deployRegistry() internal virtual returns (IAnchorRegistry) {
        return new AnchorRegistry();
    }

    function anchorTo(uint64 size) internal {
        (uint64 headSize,) = registry.head(logId);
        submit(WRITER, size, tree.root(size), tree.consistency(headSize, size));
    }

    function submit(address sender, uint64 size, bytes32 root, bytes32[] memory proof) internal {
        vm.prank(sender);
        registry.anchor(logId, size, root, proof);
    }

    function place(uint64 index, uint64 size) internal view returns (Inclusion memory) {
        return Inclusion({index: index, size: size, path: tree.path(index, size)});
    }

    function stampTime(Inclusion memory entry) internal view returns (uint64) {
        return registry.stampTime(logId, Entries.BLAKE3, DIGEST, SALT, entry);
    }

    function expectNotAnchored() internal {
        vm.expectPartialRevert(IAnchorRegistry.NotAnchored.selector);
    }

    function expectMalformed(Inclusion memory entry) internal {
        vm.expectRevert(
            abi.encodeWithSelector(IAnchorRegistry.MalformedPath.selector, entry.index, entry.size, entry.path.length)
        );
    }
}
