// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Mmr} from "../../src/Mmr.sol";
import {Plain} from "../support/Plain.sol";
import {Prover} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";

/// @notice Each assembly block against its plain twin, with junk in every place that it may not rely on.
contract AssemblyTest {
    /// @dev Fills scratch space and free memory with junk, at an odd alignment. Afterwards, the allocation
    /// just below the free memory and the zero slot must be as they were.
    modifier dirtyMemory(bytes32 junk) {
        bytes32[1] memory canary = [junk];
        assembly ("memory-safe") {
            mstore(0x00, not(junk))
            mstore(0x20, junk)
            let free := add(mload(0x40), and(junk, 1))
            mstore(0x40, free)
            for { let i := 0 } lt(i, 256) { i := add(i, 32) } { mstore(add(free, i), not(junk)) }
        }
        _;
        bytes32 zeroSlot;
        assembly ("memory-safe") {
            zeroSlot := mload(0x60)
        }
        vm.assertEq(zeroSlot, 0);
        vm.assertEq(canary[0], junk);
    }

    function testFuzz_node(bytes32 left, bytes32 right, bytes32 junk) external pure dirtyMemory(junk) {
        vm.assertEq(Mmr.node(left, right), Prover.node(left, right));
    }

    /// @dev Tries every length of path, so at most one fits, and the rest of the hashes lie just past its end.
    function testFuzz_rootFromPath(uint64 index, uint64 size, bytes32 seed) external view {
        bytes32[] memory hashes = _hashes(seed);
        uint256 fitting = 0;
        for (uint256 length = 0; length <= hashes.length; ++length) {
            if (this.comparePath(index, size, hashes, length)) ++fitting;
        }
        vm.assertEq(fitting, index < size ? 1 : 0);
    }

    /// @dev The roots are those of the one length that fits, so a read past the end of a shorter proof
    /// finds just the hashes that would make it pass.
    /// forge-config: default.fuzz.runs = 64
    function testFuzz_isConsistent(uint64 a, uint64 b, bytes32 seed) external view {
        vm.assume(a != b && a != 0 && b != 0);
        uint64[2] memory sizes = a < b ? [a, b] : [b, a];
        bytes32[] memory hashes = _hashes(seed);
        bytes32[2] memory roots;
        bytes32[] memory proof;
        for (bool fits = false; !fits;) {
            proof = Prover.plus(proof, hashes[proof.length]);
            (fits, roots[0], roots[1]) = Plain.rootsFromProof(sizes[0], seed, sizes[1], proof);
        }
        for (uint256 length = 0; length <= hashes.length; ++length) {
            vm.assertEq(this.isConsistent(sizes, roots, hashes, length), length == proof.length);
        }
    }

    function comparePath(uint64 index, uint64 size, bytes32[] calldata hashes, uint256 length)
        external
        pure
        dirtyMemory(hashes[0])
        returns (bool)
    {
        return _comparePath(~hashes[0], index, size, hashes[:length]);
    }

    function isConsistent(uint64[2] memory sizes, bytes32[2] memory roots, bytes32[] calldata hashes, uint256 length)
        external
        pure
        dirtyMemory(hashes[0])
        returns (bool)
    {
        return Mmr.isConsistent(_dirty(sizes[0]), roots[0], _dirty(sizes[1]), roots[1], hashes[:length]);
    }

    function _comparePath(bytes32 leaf, uint64 index, uint64 size, bytes32[] calldata path)
        private
        pure
        returns (bool)
    {
        (bool fits, bytes32 root) = Mmr.rootFromPath(leaf, _dirty(index), _dirty(size), path);
        (bool plainFits, bytes32 plainRoot) = Plain.rootFromPath(leaf, index, size, path);
        vm.assertEq(fits, plainFits);
        vm.assertEq(root, plainRoot);
        return fits;
    }

    function _hashes(bytes32 seed) private pure returns (bytes32[] memory hashes) {
        hashes = new bytes32[](66);
        for (uint256 i = 0; i < hashes.length; ++i) {
            hashes[i] = keccak256(abi.encode(seed, i));
        }
    }

    function _dirty(uint64 value) private pure returns (uint64 dirty) {
        assembly ("memory-safe") {
            dirty := or(value, shl(64, not(0)))
        }
    }
}
